"""Are the clusters real, and is the method the right shape for them?

KMeans and GMM return k clusters from anything. Clusters are called real here only if the rows thin out between
them, and if they score better than the same cut of one smooth cloud.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from hotspots.clustering import metrics
from hotspots.clustering.options import DENSITY_METHODS, METHODS, Options, Search
from hotspots.clustering.partitions import fit_kmeans, repeatable
from hotspots.clustering.search import search
from hotspots.words import counted

_ROWS = 1_500
_VALLEY_ROWS = 20_000
_SAME_CLUSTERS = 0.8


@dataclass(frozen=True)
class Verdict:
    """What the segments can be trusted for."""

    real: bool
    """Whether the table has groups with thinner ground between them."""
    better_method: str | None
    sentence: str


def judge(points: np.ndarray, found: Search, *, seed: int) -> Verdict:
    """The verdict on a search's choice, from a sample of the rows."""
    order = np.lexsort(points.T)
    rows = order[metrics.sample_rows(len(points), _VALLEY_ROWS, seed)]
    points, labels = points[rows], found.labels[rows]
    few = metrics.sample_rows(len(points), _ROWS, seed)
    with repeatable():
        if found.method in DENSITY_METHODS:
            real = _dense_groups(found)
        elif rival := _better_method(points[few], labels[few], found.method, seed):
            return rival
        else:
            real = _has_valley(points, metrics.compact(labels)) and _beats_a_cloud(points[few], labels[few], seed)
    if real:
        return Verdict(True, None, "The table has real clusters: the rows thin out between segments.")
    if found.labels.max() < 1:
        return Verdict(False, None, "No real clusters were found: the rows are not divided.")
    return Verdict(
        False,
        None,
        "No real clusters were found: the rows do not clearly thin out between these segments. They are convenient "
        "slices of one cloud, and other cuts would do as well.",
    )


def _dense_groups(found: Search, *, least_cover: float = 0.5) -> bool:
    """Whether two or more dense clusters hold most of the rows, without one of them holding nearly all."""
    best = found.scores[found.scores.chosen].iloc[0]
    sizes = np.bincount(found.labels[found.labels >= 0])
    beyond_largest = sizes.sum() - sizes.max(initial=0)
    enough = beyond_largest >= max(20, 0.02 * len(found.labels))
    return bool(enough and best.noise_share <= 1 - least_cover and best.dbcv > 0.15)


def _has_valley(points: np.ndarray, labels: np.ndarray) -> bool:
    """Whether, between some cluster and its nearest, there is ground with clearly fewer rows than at either."""
    centres = metrics.centroids(points, labels)
    if len(centres) < 2:
        return False
    # Only next-door pairs count: between any others a third cluster has taken the rows.
    pairs = zip(*minimum_spanning_tree(cdist(centres, centres)).nonzero(), strict=True)
    return any(_valley(points[labels == a], points[labels == b]) for a, b in pairs)


def _valley(first: np.ndarray, second: np.ndarray) -> bool:
    """Count the rows in windows along the line that best parts two clusters, which lie at 0 and 1 on it."""
    start, step = first.mean(axis=0), second.mean(axis=0) - first.mean(axis=0)
    if len(first) + len(second) >= 20 * len(step):
        within = np.vstack([first - start, second - start - step])
        scatter = within.T @ within
        direction = np.linalg.solve(scatter + (1e-3 * scatter.trace() / len(step) + 1e-12) * np.eye(len(step)), step)
    else:
        direction = step
    along = (np.vstack([first, second]) - start) @ direction / (step @ direction)
    counts = (abs(along - np.array([0, 0.35, 0.5, 0.65, 1])[:, None]) < 0.175).sum(axis=1)
    peak, valley = counts[[0, -1]].min(), counts[1:-1].min()
    return bool(valley < 0.7 * peak and peak - valley > 3 * np.sqrt(peak + valley))


def _beats_a_cloud(points: np.ndarray, labels: np.ndarray, seed: int) -> bool:
    """Whether the silhouette beats KMeans's on one Gaussian of the same spread. With few rows, chance makes valleys."""
    if len(points) >= 50 * points.shape[1]:
        return True
    labels = metrics.compact(labels)
    covariance = np.atleast_2d(np.cov(points, rowvar=False))
    cloud = np.random.default_rng(seed).multivariate_normal(points.mean(axis=0), covariance, len(points))
    by_chance = fit_kmeans(cloud, labels.max() + 1, seed=seed, restarts=3).predict(cloud)
    return _silhouette(points, labels) > _silhouette(cloud, by_chance) + 0.03


def _silhouette(points: np.ndarray, labels: np.ndarray) -> float:
    return float(metrics.shared_silhouettes(points, [labels])[0].mean())


def _better_method(points: np.ndarray, labels: np.ndarray, method: str, seed: int) -> Verdict | None:
    """Another method does better if it finds real clusters that this one misses, even when told how many there are."""

    def misses(rival: Search) -> bool:
        kept, k = rival.labels >= 0, int(rival.labels.max()) + 1
        if metrics.agreement(labels[kept], rival.labels[kept]) >= _SAME_CLUSTERS:
            return False
        told = search(points, [method], Options(ks=(k,), seed=seed), default_ks=range(0))[method]
        return metrics.agreement(told.labels[kept], rival.labels[kept]) < _SAME_CLUSTERS

    if len(np.unique(points, axis=0)) < 50:
        return None
    rival = search(points, ["hdbscan"], Options(seed=seed), default_ks=range(0))["hdbscan"]
    if not (_dense_groups(rival, least_cover=0.85) and misses(rival)):
        return None
    clusters = counted(rival.labels.max() + 1, "cluster")
    sentence = (
        f"{METHODS[method]} is the wrong shape for this table: it cuts across {clusters} that are not round or not "
        f"of like size. {METHODS[rival.method]} finds them: use --method {rival.method}."
    )
    return Verdict(True, rival.method, sentence)
