"""Claims smoothed over neighbouring areas, with every setting learned from the claims themselves.

    claims ~ expected x exp(intercept + covariates . coefficients + field) x local

The field is a Gaussian Markov random field on the neighbour graph. `local` is an area's own gamma effect, whose
variance is large in the rare area that is unlike its neighbours. The settings maximise the restricted likelihood of the
working model, by average-information steps. Every matrix is sparse.
"""

from dataclasses import astuple, dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu
from scipy.special import expit, gammaln

# Traces from 16 random probes have a quarter of the error that the data leave in the settings, at any size.
_PROBES = 16
_DRAWS = 64
_MOST_STEPS = 40
_NEGLIGIBLE_GAIN = 0.3
_OUTLIER_VARIANCE = 2.0
_OUTLIER_SHARES = np.array([1e-6, 0.001, 0.003, 0.01, 0.03])


@dataclass(frozen=True)
class Settings:
    """What is learned about the smoothing. The defaults are where the search starts."""

    field_variance: float = 0.05
    """Of the difference in log risk between an area and its neighbours: small means strong smoothing."""
    fading: float = 0.02
    """How fast likeness fades from one neighbour to the next: small means a long reach."""
    local_variance: float = 0.003
    coefficient_variance: float = 0.005
    overdispersion: float = 0.01
    """How far the variance of a count exceeds its mean by chance alone, as when one policy claims twice."""

    @property
    def dispersion(self) -> float:
        """The variance of a count over its mean."""
        return 1 + self.overdispersion


_START = np.log(astuple(Settings()))
# Vague priors on the logarithms keep the search finite where the data say nothing.
_PRIOR_PRECISION = 1 / 3**2


@dataclass(frozen=True)
class Smoothed:
    """A fit. Each array has a value for every area."""

    settings: Settings
    surface: np.ndarray
    """Log risk from the covariates and the field, before the local effect."""
    risk: np.ndarray
    """Fitted claims over expected claims."""
    coefficients: np.ndarray
    evidence: float
    """Log likelihood gained over a flat map."""


def smooth(
    claims: np.ndarray,
    expected: np.ndarray,
    covariates: np.ndarray,
    differences: sparse.csr_array,
    *,
    like: Smoothed | None = None,
    seed: int = 0,
) -> Smoothed:
    """Fit the model. `differences` has a row for each pair of neighbours; `covariates` are standardised.

    With `like`, keep the settings of that fit and estimate only the risks.
    """
    probes = np.random.default_rng(seed).choice([-1.0, 1.0], (len(claims), _PROBES))
    settings = like.settings if like else Settings()
    surface = like.surface if like else np.full(len(claims), np.log(max(claims.sum(), 0.5) / expected.sum()))
    gain = 0.0 if like else np.inf
    stride = 1.0
    for step in range(_MOST_STEPS):
        # Until the surface has taken shape, every risky area would look like an outlier.
        shaped = step > 0 or like is not None
        model = _Working(claims, expected, covariates, differences, settings, surface, robust=shaped)
        fitted, coefficients = model.fit(model.weights * model.response)
        move = fitted - surface
        surface = surface + move.clip(-1, 1)
        if gain < _NEGLIGIBLE_GAIN and np.average(move**2, weights=model.weights) < 0.02**2:
            break
        if gain >= _NEGLIGIBLE_GAIN and shaped:
            last_gain = gain
            change, gain = _scoring_step(model, probes)
            if gain >= last_gain:
                stride /= 2
            settings = Settings(*(astuple(settings) * np.exp(stride * change)).tolist())
            gain *= stride
    local = _Local(claims, expected * np.exp(surface), settings)
    evidence = like.evidence if like else model.evidence()
    return Smoothed(settings, surface, np.exp(surface) * local.effect, coefficients[1:], evidence)


def uncertainty(
    fit: Smoothed,
    claims: np.ndarray,
    expected: np.ndarray,
    covariates: np.ndarray,
    differences: sparse.csr_array,
    *,
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Each area's standard error of log relativity, and its credibility: the weight that its own claims carry."""
    model = _Working(claims, expected, covariates, differences, fit.settings, fit.surface)
    draws = model.draws(np.random.default_rng(seed), max(_DRAWS, min(1000, 1_000_000 // len(claims))))
    own = model.local.credibility
    credibility = own + (1 - own) * (model.weights * (draws**2).mean(axis=1)).clip(max=1)
    # A relativity is a ratio to the average, so the error that all areas share drops out.
    relative = ((draws - np.average(draws, axis=0, weights=expected)) ** 2).mean(axis=1)
    return np.sqrt((1 - own) ** 2 * relative + model.local.variance), credibility


class _Local:
    """The areas' own effects given the surface: Bühlmann credibility, averaged over being ordinary or an outlier."""

    def __init__(self, claims: np.ndarray, mean: np.ndarray, settings: Settings, *, robust: bool = True) -> None:
        claims, mean = claims / settings.dispersion, mean / settings.dispersion
        shape = 1 / np.array([[settings.local_variance], [settings.local_variance + _OUTLIER_VARIANCE]])
        likelihood = gammaln(claims + shape) - gammaln(shape) + shape * np.log(shape)
        likelihood -= (claims + shape) * np.log(shape + mean)
        log_odds = likelihood[1] - likelihood[0]
        support = [np.logaddexp(np.log1p(-share), np.log(share) + log_odds).sum() for share in _OUTLIER_SHARES]
        share = _OUTLIER_SHARES[np.argmax(support)]
        outlier = expit(log_odds + np.log(share / (1 - share))) * robust
        chances = np.array([1 - outlier, outlier])

        self.ordinary = chances[0]
        self.credibility = (chances * mean / (shape + mean)).sum(axis=0)
        self.weights = mean * (1 - self.credibility)
        self.effect = (chances * (shape + claims) / (shape + mean)).sum(axis=0)
        self.variance = 1 / (np.where(outlier > 0.5, shape[1], shape[0]) + claims)


class _Working:
    """The weighted linear model that stands in for the counts near one surface, factorised once."""

    def __init__(
        self,
        claims: np.ndarray,
        expected: np.ndarray,
        covariates: np.ndarray,
        differences: sparse.csr_array,
        settings: Settings,
        surface: np.ndarray,
        *,
        robust: bool = True,
    ) -> None:
        self.settings, self.differences, self.covariates = settings, differences, covariates
        self.mean = (expected * np.exp(surface)).clip(min=1e-12)
        self.local = _Local(claims, self.mean, settings, robust=robust)
        self.weights = self.local.weights
        self.response = surface + claims / self.mean - 1
        self.prior = (differences.T @ differences + settings.fading * sparse.eye_array(len(claims))).tocsc()
        self.prior /= settings.field_variance
        self.factor = _factorised(self.prior + sparse.diags_array(self.weights))

        # The few dense columns are eliminated by hand, which keeps them out of the sparse factor.
        design = np.column_stack([np.ones(len(claims)), covariates])
        self.ridge = np.r_[1e-6, np.full(covariates.shape[1], 1 / settings.coefficient_variance)]
        self.explained = self.factor.solve(self.weights[:, None] * design)
        self.unexplained = design - self.explained
        self.schur = np.diag(self.ridge) + design.T @ (self.weights[:, None] * self.unexplained)

    def fit(self, weighted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The surface and coefficients fitted to each column of weights x response."""
        coefficients = np.linalg.solve(self.schur, self.unexplained.T @ weighted)
        return self.factor.solve(weighted) + self.unexplained @ coefficients, coefficients

    def residuals(self, responses: np.ndarray) -> np.ndarray:
        """Weighted residuals of each column: the product with the matrix that REML calls P."""
        weighted = self.weights[:, None] * responses
        return weighted - self.weights[:, None] * self.fit(weighted)[0]

    def draws(self, random: np.random.Generator, count: int) -> np.ndarray:
        """Errors of the surface, drawn from the posterior by solving against noise with the precision's covariance."""
        pairs, areas = self.differences.shape
        diagonal = self.weights + self.settings.fading / self.settings.field_variance
        noise = self.differences.T @ random.standard_normal((pairs, count)) / np.sqrt(self.settings.field_variance)
        noise += np.sqrt(diagonal)[:, None] * random.standard_normal((areas, count))
        coefficients = np.linalg.solve(
            np.linalg.cholesky(self.schur).T, random.standard_normal((len(self.ridge), count))
        )
        return self.factor.solve(noise) + self.unexplained @ coefficients

    def evidence(self) -> float:
        """The restricted log likelihood, less that of a map with one rate and only chance about it."""
        seen = self.mean > 1e-9
        log_determinant = (
            _log_determinant(self.factor)
            - _log_determinant(_factorised(self.prior))
            + np.linalg.slogdet(self.schur)[1]
            - np.log(self.ridge[1:]).sum()
            - np.log(self.weights[seen]).sum()
        )
        fitted = self.response @ self.residuals(self.response[:, None])[:, 0] + log_determinant
        spread = self.mean * (self.response - np.average(self.response, weights=self.mean)) ** 2
        weights = self.mean[seen] / self.settings.dispersion
        flat = spread.sum() / self.settings.dispersion + np.log(weights.sum()) - np.log(weights).sum()
        return float(flat - fitted) / 2


def _scoring_step(model: _Working, probes: np.ndarray) -> tuple[np.ndarray, float]:
    """One average-information step on the logarithms of the settings, and the likelihood that it should gain."""
    settings, root = model.settings, np.sqrt(model.weights)[:, None]
    prior = _factorised(model.prior)
    left = model.residuals(np.column_stack([model.response, probes / root]))
    right = np.column_stack([left[:, 0], probes * root])
    field = prior.solve(right)
    # The derivative of the responses' covariance by the logarithm of each setting, times the residuals and the probes.
    changes = [
        field,
        -settings.fading / settings.field_variance * prior.solve(field),
        (settings.local_variance * model.local.ordinary)[:, None] * right,
        settings.coefficient_variance * model.covariates @ (model.covariates.T @ right),
        (settings.overdispersion * model.local.ordinary / model.mean)[:, None] * right,
    ]
    products = np.array([(left * change).sum(axis=0) for change in changes])
    directions = np.column_stack([change[:, 0] for change in changes])

    logs = np.log(astuple(settings))
    score = (products[:, 0] - products[:, 1:].mean(axis=1)) / 2 - _PRIOR_PRECISION * (logs - _START)
    # On a log scale the curvature also holds the slope. Without it, a variance heading for zero overshoots.
    curvature = directions.T @ model.residuals(directions) / 2 + np.diag(_PRIOR_PRECISION + np.abs(score) / 2)
    step = np.linalg.solve(curvature, score)
    return step.clip(-2, 2), float(score @ step) / 2


def _factorised(matrix: sparse.sparray) -> SuperLU:
    return splu(matrix.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})


def _log_determinant(factor: SuperLU) -> float:
    return float(np.log(factor.U.diagonal()).sum())
