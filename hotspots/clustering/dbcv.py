"""Density-based clustering validation (DBCV; Moulavi and others, 2014), in time that grows with the rows.

A cluster scores (separation - sparseness) / the larger of the two. Sparseness is the longest inner edge of its
spanning tree and separation the shortest way to another cluster, both in mutual reachability. The index is the
mean over all the rows with noise scoring 0, so that discarding points costs.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

# The work is quadratic in a cluster's size, so large ones are judged on samples, unless they are few.
_SAMPLED_MEMBERS = 384
_MOST_MEMBERS = 2_000
_SAMPLES = 3
_BATCH_CELLS = 1_000_000


def dbcv_scores(points: np.ndarray, labels: np.ndarray, *, seed: int = 0) -> dict[str, float]:
    """DBCV from -1 to 1, with its standard error if sampled. It needs two clusters; noise is -1."""
    clustered = np.flatnonzero(labels >= 0)
    sizes = np.bincount(labels[clustered])
    if len(sizes) < 2:
        return {"dbcv": np.nan, "dbcv_sampled": False, "dbcv_error": np.nan}
    sampled = bool(sizes.max() > _MOST_MEMBERS or sizes @ sizes > _SAMPLED_MEMBERS * len(points))
    used = np.minimum(sizes, _SAMPLED_MEMBERS) if sampled else sizes
    random = np.random.default_rng(seed)
    scores = []
    for _ in range(_SAMPLES if sampled else 1):
        shuffle = random.random(len(clustered)) * (sizes > used)[labels[clustered]]
        grouped = points[clustered[np.argsort(labels[clustered] + shuffle / 2, kind="stable")]]
        scores.append(_validities(grouped, np.cumsum(sizes) - sizes, used) @ sizes / len(points))
    error = float(np.std(scores, ddof=1) / np.sqrt(_SAMPLES)) if sampled else 0.0
    return {"dbcv": float(np.mean(scores)), "dbcv_sampled": sampled, "dbcv_error": error}


def _validities(grouped: np.ndarray, starts: np.ndarray, used: np.ndarray) -> np.ndarray:
    """Each cluster's score, from the `used` rows of `grouped` that follow its start."""
    sparseness, inner_nodes = np.zeros(len(used)), []
    for batch in _batches(used):
        slots = np.arange(used[batch].max())
        real = slots < used[batch, None]
        # Shorter clusters are padded with copies of their first member, which `real` masks.
        members = grouped[starts[batch, None] + slots * real]
        distances = np.sqrt(sum((axis[:, :, None] - axis[:, None, :]) ** 2 for axis in members.transpose(2, 0, 1)))
        cores = _core_distances(distances, real, grouped.shape[1])
        reachability = np.maximum(np.maximum(distances, cores[:, :, None], out=distances), cores[:, None, :])
        inner, sparseness[batch] = _inner_tree(*_spanning_trees(reachability, real), real)
        inner_nodes.append((members[inner], cores[inner], np.repeat(batch, inner.sum(axis=1))))
    separation = _separations(*map(np.concatenate, zip(*inner_nodes, strict=True)))
    return (separation - sparseness) / np.maximum(np.maximum(separation, sparseness), 1e-300)


def _batches(sizes: np.ndarray) -> Iterator[np.ndarray]:
    """Clusters of like size, to be worked on side by side."""
    octaves = np.ceil(np.log2(np.maximum(sizes, 8)))
    for octave in np.unique(octaves):
        alike = np.flatnonzero(octaves == octave)
        yield from np.array_split(alike, min(len(alike), 1 + len(alike) * sizes[alike].max() ** 2 // _BATCH_CELLS))


def _core_distances(distances: np.ndarray, real: np.ndarray, features: int) -> np.ndarray:
    """The inverse of each member's density. Members at the same spot add nothing, where they would add infinity."""
    apart = np.where((distances > 0) & real[:, None, :], distances, np.inf)
    nearest = apart.min(axis=2, keepdims=True)
    nearest[np.isinf(nearest)] = 0
    # Dividing by the nearest distance keeps the power in range, however many features there are.
    density = ((nearest / apart) ** features).sum(axis=2) / np.maximum(real.sum(axis=1, keepdims=True) - 1, 1)
    return nearest[:, :, 0] * np.where(density > 0, density, 1) ** (-1 / features)


def _spanning_trees(weights: np.ndarray, real: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Prim's algorithm on every cluster at once: each member's parent, and the length of the edge to it.

    Equal edges are common, and which is taken changes the index. The first member wins, as in the hdbscan package.
    """
    clusters, newest = np.arange(len(real)), np.zeros(len(real), int)
    outside, parents, lengths = real.copy(), np.zeros(real.shape, int), np.full(real.shape, np.inf)
    for _ in range(real.shape[1] - 1):
        outside[clusters, newest] = False
        offered = weights[clusters, newest]
        better = outside & ((offered < lengths) | ((offered == lengths) & (newest[:, None] < parents)))
        np.copyto(lengths, offered, where=better)
        np.copyto(parents, newest[:, None], where=better)
        newest = np.where(outside, lengths, np.inf).argmin(axis=1)
    return parents, lengths


def _inner_tree(parents: np.ndarray, lengths: np.ndarray, real: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The members that are not leaves, and the longest edge between two of them (or any edge, if there is none)."""
    has_edge = real & np.isfinite(lengths)
    degrees = has_edge.astype(int)
    np.add.at(degrees, (np.nonzero(has_edge)[0], parents[has_edge]), 1)
    inner = degrees > 1
    inner[~inner.any(axis=1), 0] = True
    inner_edge = has_edge & inner & np.take_along_axis(inner, parents, axis=1)
    counted = np.where(inner_edge.any(axis=1, keepdims=True), inner_edge, has_edge)
    return inner, np.where(counted, lengths, 0).max(axis=1)


def _separations(nodes: np.ndarray, cores: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Each cluster's least reachability to another, looking further only from nodes that could still better it."""
    tree, least = KDTree(nodes, balanced_tree=False), np.full(clusters.max() + 1, np.inf)
    pending, nearest, horizon = np.arange(len(nodes)), 8, np.zeros(len(nodes))
    while len(pending):
        for block in np.array_split(pending, 1 + len(pending) * nearest // _BATCH_CELLS):
            gaps, others = tree.query(nodes[block], min(nearest, len(nodes)))
            reachability = np.maximum(np.maximum(gaps, cores[others]), cores[block, None])
            reachability[clusters[others] == clusters[block, None]] = np.inf
            np.minimum.at(least, clusters[block], reachability.min(axis=1))
            horizon[block] = np.maximum(gaps[:, -1], cores[block])
        pending = pending[(horizon[pending] < least[clusters[pending]]) & (nearest < len(nodes))]
        nearest *= 3
    return least
