"""Single fits of KMeans and GMM, by scikit-learn, and the samples that they are made on."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import sklearn
from scipy.cluster.vq import vq
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import ThreadpoolController

from hotspots.clustering.models import Centres, Mixture

_MOST_NUDGES = 16
_NUDGE_WORK = 250_000

_THREAD_POOLS = ThreadpoolController()


@contextmanager
def repeatable() -> Iterator[None]:
    """Fit on one thread, since threads add up in an order that changes from run to run."""
    unchecked = sklearn.config_context(assume_finite=True, skip_parameter_validation=True)
    with _THREAD_POOLS.limit(limits=1), unchecked, warnings.catch_warnings():
        # A resample can have fewer distinct points than k, and a start that has not converged just scores worse.
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


@dataclass(frozen=True)
class Sample:
    """Points, each standing for `weights` rows."""

    points: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, points: np.ndarray) -> "Sample":
        return cls(points, np.ones(len(points)))

    def draw(self, size: int, seed: int) -> "Sample":
        """A smaller sample that favours far points, so that a small, distant group is not lost (Bachem, 2018)."""
        if size >= len(self.points):
            return self
        offsets = self.points - np.average(self.points, axis=0, weights=self.weights)
        squares = self.weights * np.einsum("ij,ij->i", offsets, offsets)
        rates = self.weights / self.weights.sum() + squares / (squares.sum() or 1)
        # Each point arrives after a random wait, and the first to arrive are taken.
        waits = np.random.default_rng(seed).exponential(1 / rates)
        order = np.argpartition(waits, size)
        rows = np.sort(order[:size])
        return Sample(self.points[rows], self.weights[rows] / -np.expm1(-rates[rows] * waits[order[size]]))

    def inertia(self, model: Centres) -> float:
        return float(self.weights @ vq(self.points, model.centres, check_finite=False)[1] ** 2)


def fit_kmeans(sample: Sample, k: int, *, seed: int = 0, start: Centres | None = None) -> Centres:
    """KMeans from a seed, or onward from a start."""
    fitted = KMeans(k, init="k-means++" if start is None else start.centres, n_init=1, random_state=seed)
    return Centres(fitted.fit(sample.points, sample_weight=sample.weights).cluster_centers_, np.arange(k))


def finish_kmeans(points: np.ndarray, model: Centres, *, seed: int) -> Centres:
    """KMeans on every row. Rounded values give it many resting places close together, so it is also nudged."""
    k, random = len(model.centres), np.random.default_rng(seed)
    nudges = min(_MOST_NUDGES, _NUDGE_WORK // (len(points) * k))
    size = 0.3 * vq(points, model.centres)[1].mean() / np.sqrt(points.shape[1])
    starts = [model.centres, *random.normal(model.centres, size, (nudges, *model.centres.shape))]
    fits = [KMeans(k, init=start, n_init=1, tol=0 if nudges else 1e-4).fit(points) for start in starts]
    return Centres(min(fits, key=lambda fit: fit.inertia_).cluster_centers_, model.labels)


def fit_mixture(points: np.ndarray, start: Centres, *, tolerance: float = 1e-3) -> Mixture:
    """GMM onward from a KMeans fit, as scikit-learn would begin it."""
    return _mixture_from(points, start.predict(points), start.centres, tolerance)


def fit_mixture_thoroughly(points: np.ndarray, start: Centres, *, seed: int) -> Mixture:
    """The likelier of two long fits. KMeans cuts across thin clusters, so one starts from the points made round."""
    k, offsets = len(start.centres), points - points.mean(axis=0)
    directions, spreads, _ = np.linalg.svd(offsets, full_matrices=False)
    rounded = Sample.of(np.ascontiguousarray(directions[:, spreads >= 1e-6 * spreads[0]]))
    split = min((fit_kmeans(rounded, k, seed=(seed + each) % 2**32) for each in range(3)), key=rounded.inertia)
    fits = [
        _mixture_from(points, labels, start.centres, 1e-4)
        for labels in (start.predict(points), split.predict(rounded.points))
    ]
    return max(fits, key=lambda fit: fit.judge(points)[2])


def _mixture_from(points: np.ndarray, labels: np.ndarray, spare_means: np.ndarray, tolerance: float) -> Mixture:
    """EM from a split of the points. A cluster with no points starts at its spare mean."""
    k, floor = len(spare_means), 1e-6 * (points.var(axis=0).mean() or 1)
    groups = [
        points[labels == cluster] if (labels == cluster).any() else spare_means[[cluster]] for cluster in range(k)
    ]
    sizes = np.array([len(group) for group in groups])
    covariances = [np.cov(group, rowvar=False, bias=True) + floor * np.eye(points.shape[1]) for group in groups]
    fitted = GaussianMixture(
        k,
        tol=tolerance,
        reg_covar=floor,
        weights_init=sizes / sizes.sum(),
        means_init=np.array([group.mean(axis=0) for group in groups]),
        precisions_init=np.array([root.T @ root for root in np.linalg.inv(np.linalg.cholesky(covariances))]),
    ).fit(points)
    return Mixture(fitted.weights_, fitted.means_, fitted.covariances_, np.arange(k))
