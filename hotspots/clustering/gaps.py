"""Measures of thin ground between clusters."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from hotspots.clustering import metrics

# Depths of a valley, in standard errors.
CLEAR, SUGGESTIVE, FAINT = 3.0, 2.0, 1.0
_PLENTY_OF_ROWS_PER_FEATURE = 100
_NEIGHBOURS = 12
# Among that many neighbours, chance alone can halve the density.
CLEAR_CONTRAST = 2.5


def are_plenty(points: np.ndarray) -> bool:
    """Whether there are too many rows for a clustering to make its own valleys by chance."""
    return len(points) >= _PLENTY_OF_ROWS_PER_FEATURE * points.shape[1]


def all_stand_apart(points: np.ndarray, labels: np.ndarray) -> bool:
    """Whether there are several clusters, with a clear valley between every next-door pair."""
    depths = valley_depths(points, labels)
    return bool(are_plenty(points) and len(depths) and depths.min() > CLEAR)


def valley_depths(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The valley between each next-door pair of clusters. Between any others a third cluster has taken the rows."""
    labels = metrics.compact(labels)
    centres = metrics.centroids(points, labels)
    pairs = zip(*minimum_spanning_tree(csr_array(cdist(centres, centres))).nonzero(), strict=True)
    return np.array([_valley_depth(points, labels == a, labels == b) for a, b in pairs])


def _valley_depth(points: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """Roll a ball from one cluster's mean to the other's, counting the rows in it. In one cloud there is no dip."""
    start, end = points[first].mean(axis=0), points[second].mean(axis=0)
    offsets, step = points - start, end - start
    if are_plenty(points[first | second]):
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


def contrasts(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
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


def unrounded(points: np.ndarray, seed: int) -> np.ndarray:
    """Each value moved within its rounding, or the step between 3 and 4 on a survey's scale would pass for a gap."""
    steps = [np.diff(np.unique(column)) for column in points.T]
    rounding = [np.median(each) if len(each) > 2 else 0 for each in steps]
    return points + rounding * np.random.default_rng(seed).uniform(-0.5, 0.5, points.shape)
