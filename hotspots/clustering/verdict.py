"""Are the clusters real, and is the method the right shape for them?

KMeans and GMM return k clusters from anything. Clusters are called real here only if the rows thin out between them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from hotspots.clustering import metrics
from hotspots.clustering.options import DENSITY_METHODS, METHODS, Options, Search
from hotspots.clustering.search import search
from hotspots.words import counted

_ROWS = 20_000
_FEW_ROWS = 1_500
_SAME_CLUSTERS = 0.8
# Depths of a valley, in standard errors.
_CLEAR, _SUGGESTIVE, _FAINT = 3.0, 2.0, 1.0
_SILHOUETTE_LEAD = 0.08
_PLENTY_OF_ROWS_PER_FEATURE = 100
_STRONG_SILHOUETTE = 0.7
_NEIGHBOURS = 12
# Among that many neighbours, chance alone can halve the density.
_CLEAR_CONTRAST = 2.5


@dataclass(frozen=True)
class Verdict:
    """What the segments can be trusted for."""

    real: bool
    """Whether the table was found to have groups with thinner ground between them."""
    better_method: str | None
    sentence: str


def judge(points: np.ndarray, found: Search, *, seed: int) -> Verdict:
    """The verdict on a search's choice, from a sample of the rows."""
    rows = np.lexsort(points.T)[metrics.sample_rows(len(points), _ROWS, seed)]
    points, labels = _unrounded(points[rows], seed), found.labels[rows]
    few = metrics.sample_rows(len(points), _FEW_ROWS, seed)
    if found.method in DENSITY_METHODS:
        distinct = _contrasts(points[few], labels[few]) > _CLEAR_CONTRAST
        real = (labels < 0).mean() <= 0.5 and distinct.sum() >= 2
    elif rival := _better_search(points[few], labels[few], found.method, seed):
        sentence = (
            f"{METHODS[found.method]} is the wrong shape for this table: it cuts across "
            f"{counted(rival.labels.max() + 1, 'cluster')} that are not round, or not of like size. "
            f"{METHODS[rival.method]} finds them: use --method {rival.method}."
        )
        return Verdict(True, rival.method, sentence)
    else:
        real = _are_apart(points, labels, seed)
    if real:
        return Verdict(
            True, None, "The table has real clusters: the rows thin out between some or all of the segments."
        )
    if found.labels.max() < 1:
        return Verdict(False, None, "No real clusters were found: the rows are not divided.")
    sentence = (
        "No real clusters were found: the rows do not clearly thin out between these segments. "
        "They are convenient slices, and other cuts would do as well."
    )
    return Verdict(False, None, sentence)


def _unrounded(points: np.ndarray, seed: int) -> np.ndarray:
    """Each value moved within its rounding, or the step between 3 and 4 on a survey's scale would pass for a gap."""
    steps = [np.diff(np.unique(column)) for column in points.T]
    rounding = [np.median(each) if len(each) > 2 else 0 for each in steps]
    return points + rounding * np.random.default_rng(seed).uniform(-0.5, 0.5, points.shape)


def _contrasts(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For clusters of any shape: how many times denser each is than the densest way out of it to another."""
    clusters, distances = np.unique(labels[labels >= 0]), cdist(points, points)
    if len(clusters) < 2:
        return np.empty(0)
    nearest = min(_NEIGHBOURS, len(points) // 5)
    cores = np.partition(distances, nearest, axis=1)[:, nearest]
    sides = labels[labels >= 0][distances[:, labels >= 0].argmin(axis=1)]
    crossings = np.where(sides[:, None] != sides, np.maximum(distances, cores), np.inf).min(axis=1).clip(cores)
    ratios = [
        crossings[sides == each].min(initial=np.inf) / (np.median(cores[labels == each]) + 1e-12) for each in clusters
    ]
    # However many features there are, the rows may lie on a surface.
    return np.power(ratios, min(points.shape[1], 2))


def _are_apart(points: np.ndarray, labels: np.ndarray, seed: int) -> bool:
    """With few rows a real valley is faint and a chance one is common, so the silhouette must bear it out."""
    depth = _valley_depths(points, labels).max(initial=0)
    if depth > _CLEAR and len(points) >= _PLENTY_OF_ROWS_PER_FEATURE * points.shape[1]:
        return True
    if depth <= _FAINT:
        return False
    few = metrics.sample_rows(len(points), _FEW_ROWS, seed)
    gaussian, box, skewed = _clouds(points[few], seed)
    # The third cloud has the table's long tails, which raise a silhouette, but also any real gaps in one feature.
    clouds = [gaussian, box] if depth > _SUGGESTIVE else [gaussian, box, skewed]
    k = len(np.unique(labels))
    by_chance = max(_search(cloud, "kmeans", seed, k).scores.silhouette[0] for cloud in clouds)
    return bool(_silhouette(points[few], labels[few]) > by_chance + _SILHOUETTE_LEAD)


def _valley_depths(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The valley between each next-door pair of clusters. Between any others a third cluster has taken the rows."""
    labels = metrics.compact(labels)
    centres = metrics.centroids(points, labels)
    pairs = zip(*minimum_spanning_tree(csr_array(cdist(centres, centres))).nonzero(), strict=True)
    return np.array([_valley_depth(points, labels == a, labels == b) for a, b in pairs])


def _valley_depth(points: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """Roll a ball from one cluster's mean to the other's, counting the rows in it. In one cloud there is no dip."""
    start, end = points[first].mean(axis=0), points[second].mean(axis=0)
    offsets, step = points - start, end - start
    if first.sum() + second.sum() >= _PLENTY_OF_ROWS_PER_FEATURE * len(step):
        # The ball takes the clusters' own shape, so that it passes between long thin ones.
        within = np.atleast_2d(np.cov(np.vstack([offsets[first], offsets[second] - step]), rowvar=False))
        whiten = np.linalg.inv(np.linalg.cholesky(within + 1e-3 * (step @ step) * np.eye(len(step)))).T
        offsets, step = offsets @ whiten, step @ whiten
    distances = cdist(np.outer([0, 0.35, 0.5, 0.65, 1], step), offsets)
    depths = [0.0]
    for radius in np.ravel([np.quantile(own, [0.25, 0.5]) for own in (distances[0, first], distances[-1, second])]):
        counts = (distances <= radius).sum(axis=1)
        peak, valley = counts[[0, -1]].min(), counts[1:-1].min()
        if valley < 0.7 * peak:
            depths.append((peak - valley) / np.sqrt(peak + valley))
    return max(depths)


def _clouds(points: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows with the table's spread and no clusters: a Gaussian, a box, and a Gaussian with each feature's values."""
    random = np.random.default_rng(seed)
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(points, rowvar=False)))
    spreads = np.sqrt(variances.clip(0))
    gaussian = (random.normal(size=points.shape) * spreads) @ directions.T
    skewed = np.take_along_axis(np.sort(points, axis=0), gaussian.argsort(axis=0).argsort(axis=0), axis=0)
    return gaussian, random.uniform(size=points.shape) * spreads, skewed


def _silhouette(points: np.ndarray, labels: np.ndarray) -> float:
    return float(metrics.shared_silhouettes(points, [labels])[0].mean())


def _better_search(points: np.ndarray, labels: np.ndarray, method: str, seed: int) -> Search | None:
    """Another method does better if it finds real clusters that this one misses, even when told how many there are."""
    if len(np.unique(points, axis=0)) < 50:
        return None

    def misses(rival: Search) -> bool:
        kept, k = rival.labels >= 0, int(rival.labels.max()) + 1
        return (
            _recovery(labels[kept], rival.labels[kept]) < _SAME_CLUSTERS
            and _recovery(_search(points, method, seed, k).labels[kept], rival.labels[kept]) < _SAME_CLUSTERS
        )

    dense = _search(points, "hdbscan", seed)
    contrasts = _contrasts(points, dense.labels)
    if (dense.labels < 0).mean() <= 0.15 and len(contrasts) and contrasts.min() > _CLEAR_CONTRAST and misses(dense):
        return dense
    enough_rows = len(points) >= _PLENTY_OF_ROWS_PER_FEATURE * points.shape[1]
    if method == "kmeans" and enough_rows and _silhouette(points, labels) < _STRONG_SILHOUETTE:
        mixture = search(points, ["gmm"], Options(metric="bic", seed=seed), default_ks=range(1, 6))["gmm"]
        depths = _valley_depths(points, mixture.labels)
        if len(depths) and depths.min() > _CLEAR and misses(mixture):
            return mixture
    return None


def _recovery(labels: np.ndarray, truth: np.ndarray) -> float:
    """How well the worst-matched true cluster is found (Jaccard), so that a small one counts as much as a large."""
    shared = np.zeros((truth.max() + 1, labels.max() + 1))
    np.add.at(shared, (truth, labels), 1)
    either = shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared
    return float((shared / np.maximum(either, 1)).max(axis=1).min())


def _search(points: np.ndarray, method: str, seed: int, *ks: int) -> Search:
    return search(points, [method], Options(ks=ks, seed=seed), default_ks=range(0))[method]
