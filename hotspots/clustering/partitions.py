"""The search over k for KMeans and GMM.

Each k is started several times, on different resamples, and both methods grow from the same starts. The best start
is fitted on as many rows as the size of the search allows, and one pass over the distances scores every candidate.
"""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import sklearn
from scipy.cluster.vq import vq
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import ThreadpoolController

from hotspots.clustering import metrics
from hotspots.clustering.choice import choose_k
from hotspots.clustering.models import Centres, Mixture
from hotspots.clustering.options import Options, Search
from hotspots.words import counted

_STARTS = 4
_MOST_STARTS = 12
_START_ROWS = 1_000
_START_ROWS_PER_CLUSTER = 40
# Rows x the sum of the candidates' k. A narrow search fits on more rows than a wide one, in the same time.
_WORK = {"kmeans": 2_000_000, "gmm": 350_000}
_LEAST_FITTED_ROWS = {"kmeans": 5_000, "gmm": 2_000}
_MOST_NUDGES = 16
_NUDGE_WORK = 250_000
_EXACT_SILHOUETTE_ROWS = 5_000
_SAMPLED_SILHOUETTE_ROWS = 2_500

_THREAD_POOLS = ThreadpoolController()


@dataclass(frozen=True)
class _Start:
    sample: np.ndarray
    model: Centres


@contextmanager
def repeatable() -> Iterator[None]:
    """Fit on one thread, since threads add up in an order that changes from run to run."""
    unchecked = sklearn.config_context(assume_finite=True, skip_parameter_validation=True)
    with _THREAD_POOLS.limit(limits=1), unchecked, warnings.catch_warnings():
        # A resample can have fewer distinct points than k, and a start that has not converged just scores worse.
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def search_partitions(points: np.ndarray, methods: Sequence[str], options: Options) -> list[Search]:
    """Try each k with each method, on points in sorted order."""
    exact = len(points) <= _EXACT_SILHOUETTE_ROWS
    judged = metrics.sample_rows(len(points), len(points) if exact else _SAMPLED_SILHOUETTE_ROWS, options.seed)
    with repeatable():
        starts = {k: _starts(points, k, points[judged], options) for k in options.ks}
        return [_search(points, judged, method, starts, options) for method in methods]


def fit_kmeans(points: np.ndarray, k: int, *, seed: int, restarts: int = 1) -> Centres:
    """KMeans from scratch."""
    return Centres(KMeans(k, n_init=restarts, random_state=seed).fit(points).cluster_centers_, np.arange(k))


def _starts(points: np.ndarray, k: int, judged: np.ndarray, options: Options) -> list[_Start]:
    """KMeans from several seeds, each on its own resample, best first."""
    random = np.random.default_rng([options.seed, k])
    size = max(k, min(max(_START_ROWS, _START_ROWS_PER_CLUSTER * k), round(0.9 * len(points))))
    starts = []
    for seed in random.integers(2**31, size=max(_STARTS, _MOST_STARTS * 5 // max(len(options.ks), 5))):
        sample = points[metrics.sample_rows(len(points), size, seed)]
        starts.append(_Start(sample, fit_kmeans(sample, k, seed=seed)))
    return sorted(starts, key=lambda start: np.square(vq(judged, start.model.centres)[1]).sum())


def _grow(method: str, points: np.ndarray, start: Centres, *, tolerance: float = 1e-3) -> Centres | Mixture:
    """The method's fit to the points, from the centres of a start."""
    k = len(start.centres)
    if method == "kmeans":
        return Centres(KMeans(k, init=start.centres, n_init=1).fit(points).cluster_centers_, start.labels)
    labels = start.predict(points)
    floor = 1e-6 * points.var(axis=0).mean()
    offsets = [points[labels == cluster] - centre for cluster, centre in enumerate(start.centres)]
    covariances = np.array([each.T @ each / max(len(each), 1) for each in offsets]) + floor * np.eye(points.shape[1])
    sizes = np.bincount(labels, minlength=k) + 1e-6
    fitted = GaussianMixture(
        k,
        tol=tolerance,
        reg_covar=floor,
        init_params="random_from_data",
        weights_init=sizes / sizes.sum(),
        means_init=start.centres,
        precisions_init=np.array([root.T @ root for root in np.linalg.inv(np.linalg.cholesky(covariances))]),
    ).fit(points)
    return Mixture(fitted.weights_, fitted.means_, fitted.covariances_, start.labels)


def _finish(points: np.ndarray, model: Centres, seed: int) -> Centres:
    """KMeans on every row. Rounded values give it many resting places close together, so it is also nudged."""
    k, random = len(model.centres), np.random.default_rng(seed)
    nudges = min(_MOST_NUDGES, _NUDGE_WORK // (len(points) * k))
    size = 0.3 * vq(points, model.centres)[1].mean() / np.sqrt(points.shape[1])
    starts = [model.centres, *random.normal(model.centres, size, (nudges, *model.centres.shape))]
    fits = [KMeans(k, init=start, n_init=1, tol=0 if nudges else 1e-4).fit(points) for start in starts]
    return Centres(min(fits, key=lambda fit: fit.inertia_).cluster_centers_, model.labels)


def _search(
    points: np.ndarray, judged: np.ndarray, method: str, starts: dict[int, list[_Start]], options: Options
) -> Search:
    most = max(_WORK[method] // sum(starts), _LEAST_FITTED_ROWS[method], _START_ROWS_PER_CLUSTER * max(starts))
    fitted = points[metrics.sample_rows(len(points), most, options.seed + 1)]
    models = {k: _grow(method, fitted, tried[0].model) for k, tried in starts.items()}
    scores = _score(points, judged, models).assign(fitted_rows=len(fitted))
    stabilities: dict[int, float] = {}

    def stability(k: int) -> float:
        if k not in stabilities:
            stabilities[k] = _stability(method, starts[k], points[judged])
        return stabilities[k]

    finished: set[int] = set()
    while True:
        scores["elbow"] = scores.index == metrics.elbow(scores.index.to_numpy(), scores.inertia.to_numpy())
        k, why = choose_k(scores, method=method, metric=options.metric, rows=len(points), stability=stability)
        model = models[k]
        if k in finished or not isinstance(model, Centres):
            break
        # The winner is run to the end on every row. Its scores move a little, so the choice is made again.
        finished.add(k)
        models[k] = _finish(points, model, options.seed)
        scores.update(_score(points, judged, {k: models[k]}).assign(fitted_rows=len(points)))

    scores = scores.assign(stability=pd.Series(stabilities, dtype=float), chosen=scores.index == k)
    place = options.ks.index(k)
    nearby = {other: models[other] for other in options.ks[max(place - 1, 0) : place + 2]}
    reason = f"Chose {counted(k, 'cluster')}: {why}."
    return Search(method, model.predict(points), model, {"k": k}, scores.reset_index(), reason, dict(nearby))


def _score(points: np.ndarray, judged: np.ndarray, models: dict[int, Centres | Mixture]) -> pd.DataFrame:
    rows, features = points.shape
    scores, labellings = [], []
    for k, model in models.items():
        if isinstance(model, Mixture):
            labels, _, log_likelihood = model.judge(points)
            parameters = k * (1 + features + features * (features + 1) // 2) - 1
            score = metrics.spread_scores(points, metrics.compact(labels))
            score["bic"] = parameters * np.log(rows) - 2 * log_likelihood
        else:
            labels = metrics.compact(model.predict(points))
            score = metrics.spread_scores(points, labels)
            score["bic"] = metrics.spherical_bic(score["inertia"], np.bincount(labels), features)
        scores.append(score)
        labellings.append(labels[judged])
    silhouettes = [
        metrics.silhouette_scores(each, rows) for each in metrics.shared_silhouettes(points[judged], labellings)
    ]
    return pd.DataFrame([a | b for a, b in zip(silhouettes, scores, strict=True)], index=pd.Index(models, name="k"))


def _stability(method: str, starts: list[_Start], judged: np.ndarray) -> float:
    """The mean agreement between fits from different seeds on different resamples."""
    if method == "kmeans":
        labellings = [start.model.predict(judged) for start in starts]
    else:
        labellings = [_grow(method, start.sample, start.model, tolerance=5e-3).predict(judged) for start in starts[:3]]
    return float(np.mean([metrics.agreement(*pair) for pair in combinations(labellings, 2)]))
