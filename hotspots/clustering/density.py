"""DBSCAN and HDBSCAN from one neighbour search, in memory that grows with the rows.

Listing every neighbourhood takes memory that grows with the square of a dense cluster's size. Here each point
lists only its nearest few. They settle which points are core and nearly all the links, and the few links between
crowded points that they miss are then found directly.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree

from hotspots.clustering.metrics import compact
from hotspots.clustering.models import NOISE, Exemplars, inclusive
from hotspots.errors import InputError

_LEAST_NEIGHBOURS = 12
_MOST_LINKS = 40_000_000
# A KD-tree is little better than comparing every pair once there are more features than this.
_FEW_FEATURES = 4
_MOST_ROWS_OF_MANY_FEATURES = 25_000


@dataclass(frozen=True)
class Neighbours:
    """The distinct points, in sorted order, and the nearest few of each (itself first)."""

    points: np.ndarray
    counts: np.ndarray
    """How many rows lie at each point."""
    of_row: np.ndarray
    distances: np.ndarray
    indices: np.ndarray

    def core_distances(self, min_samples: int) -> np.ndarray:
        """The radius around each point that holds `min_samples` rows, its own included."""
        held = np.append(self.counts, 0).astype(np.int32)[self.indices[:, :min_samples]].cumsum(axis=1, dtype=np.int32)
        enough = held >= min_samples
        return np.where(enough[:, -1], self.distances[np.arange(len(held)), enough.argmax(axis=1)], np.inf)


def find_neighbours(points: np.ndarray, *, min_samples: int, reach: float = np.inf) -> Neighbours:
    """One search, good for any setting up to `min_samples` and `reach`."""
    order = np.lexsort(points.T[::-1])
    is_first = np.append(True, np.diff(points[order], axis=0).any(axis=1))
    distinct, of_row = points[order[is_first]], np.empty(len(points), int)
    of_row[order] = np.cumsum(is_first) - 1
    nearest = max(min(min_samples, len(distinct)), _LEAST_NEIGHBOURS)
    _check_size(distinct, nearest)
    tree = KDTree(distinct, balanced_tree=False)
    distances, indices = tree.query(distinct, nearest, distance_upper_bound=inclusive(reach))
    return Neighbours(distinct, np.bincount(of_row), of_row, distances, indices.astype(np.int32))


def _check_size(points: np.ndarray, nearest: int) -> None:
    rows, features = points.shape
    if features > _FEW_FEATURES and rows > _MOST_ROWS_OF_MANY_FEATURES:
        raise InputError(
            f"With more than {_FEW_FEATURES} features, DBSCAN and HDBSCAN take at most {_MOST_ROWS_OF_MANY_FEATURES:,} "
            f"distinct rows, and there are {rows:,}. Use --pca {_FEW_FEATURES}, fewer --features, or KMeans or GMM."
        )
    if rows * nearest > _MOST_LINKS:
        raise InputError(
            f"DBSCAN and HDBSCAN take at most {_MOST_LINKS:,} distinct points x --min-samples, and this is "
            f"{rows:,} x {nearest:,}. Lower --min-samples, or select fewer rows."
        )


def density_labels(points: np.ndarray, method: str, *, eps: float, min_samples: int, **settings: float) -> np.ndarray:
    """Cluster with settings already chosen, such as a search's `settings`. Noise is -1."""
    neighbours = find_neighbours(points, min_samples=min_samples, reach=eps)
    return FITS[method](neighbours, eps=eps, min_samples=min_samples, **settings)[0]


def dbscan(neighbours: Neighbours, *, eps: float, min_samples: int) -> tuple[np.ndarray, Exemplars]:
    """Each row's cluster, and the model. A border point joins its nearest core point, whatever the row order."""
    core = neighbours.core_distances(min_samples) <= eps
    groups = _link(neighbours, core, eps)[2]
    model = Exemplars(neighbours.points[core], eps, compact(groups[core]))
    labels = np.full(len(core), NOISE)
    labels[core] = model.labels
    # A point that is not core has few enough neighbours to have listed them all.
    border = ~core & (np.append(core, False)[neighbours.indices] & (neighbours.distances <= eps)).any(axis=1)
    labels[border] = model.predict(neighbours.points[border])
    return labels[neighbours.of_row], model


def hdbscan(
    neighbours: Neighbours, *, eps: float, min_samples: int, min_cluster_size: int, grain: float
) -> tuple[np.ndarray, Exemplars]:
    """Each row's cluster, and the model, from the part of the hierarchy between `grain` and `eps`.

    No link is longer than `eps`, so a lone hotspot does not gather the countryside around it. Links shorter than
    `grain` count alike, so rows at one spot do not split a cluster.
    """
    cores = neighbours.core_distances(min_samples)
    core = np.isfinite(cores) & (cores <= eps)
    ends, lengths, groups = _link(neighbours, core, eps)
    kept = core & (np.bincount(groups, neighbours.counts)[groups] >= min_cluster_size)
    labels = np.full(len(core), NOISE)
    if kept.any():
        ends, lengths = ends[:, kept[ends[0]]], lengths[kept[ends[0]]]
        levels = np.maximum(cores, grain)
        weights = np.maximum(lengths, levels[ends].max(axis=0, initial=0))
        edges = _forest((np.cumsum(kept) - 1)[ends], weights, levels[kept], neighbours.counts[kept])
        roots = np.unique(groups[kept], return_index=True)[1]
        labels[kept] = _select_clusters(edges, roots, max(eps, grain), min_cluster_size)[: kept.sum()]
    clustered = labels >= 0
    labels[clustered] = compact(labels[clustered])
    return labels[neighbours.of_row], Exemplars(neighbours.points, float(cores[clustered].max(initial=0)), labels)


FITS: dict = {"dbscan": dbscan, "hdbscan": hdbscan}


def _link(neighbours: Neighbours, core: np.ndarray, eps: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Links of at most `eps` between core points, their lengths, and the groups that all such links would make."""
    rows = np.flatnonzero(core)
    distances, indices = neighbours.distances[rows, 1:], neighbours.indices[rows, 1:]
    linked = (distances <= eps) & np.append(core, False)[indices]
    ends = np.stack([np.repeat(rows, linked.sum(axis=1)), indices[linked]], dtype=np.int32)
    lengths, groups = distances[linked], _components(ends, len(core))
    # A link can be missing only if both its ends have more neighbours within eps than they list.
    crowded = rows[np.isfinite(distances[:, -1]) & (distances[:, -1] <= eps)]
    while True:
        bridges, spans = _bridges(neighbours.points[crowded], compact(groups[crowded]), eps)
        if not len(spans):
            return ends, lengths, groups
        ends, lengths = np.hstack([ends, crowded[bridges]]), np.append(lengths, spans)
        groups = _components(groups[crowded[bridges]], len(core))[groups]


def _components(ends: np.ndarray, count: int) -> np.ndarray:
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def _bridges(points: np.ndarray, groups: np.ndarray, eps: float) -> tuple[np.ndarray, np.ndarray]:
    """Links of at most `eps` between groups: at least one, if there are any.

    Any two groups differ in some bit of their numbers, so splitting by each bit in turn sets every pair apart.
    """
    ends, lengths = [np.empty((2, 0), int)], [np.empty(0)]
    for bit in range(int(groups.max(initial=0)).bit_length()):
        side = (groups >> bit) % 2 == 1
        few, many = sorted([np.flatnonzero(side), np.flatnonzero(~side)], key=len)
        tree = KDTree(points[many], balanced_tree=False)
        gaps, nearest = tree.query(points[few], distance_upper_bound=inclusive(eps))
        ends.append(np.stack([few[gaps <= eps], many[nearest[gaps <= eps]]]))
        lengths.append(gaps[gaps <= eps])
    return np.hstack(ends), np.concatenate(lengths)


def _forest(ends: np.ndarray, weights: np.ndarray, levels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The spanning forest as rows of (from, to, weight), with a further node for each repeat of a point."""
    graph = coo_array((weights, tuple(ends)), shape=(len(counts), len(counts)))
    # The same link can be listed twice, and its weights would be added.
    once = np.unique(graph.row.astype(np.int64) * len(counts) + graph.col, return_index=True)[1]
    tree = minimum_spanning_tree(coo_array((weights[once], tuple(ends[:, once].astype(np.int32))), graph.shape)).tocoo()
    repeated = np.repeat(np.arange(len(counts)), counts - 1)
    repeats = np.column_stack([repeated, len(counts) + np.arange(len(repeated)), levels[repeated]])
    return np.vstack([repeats, np.column_stack([tree.row, tree.col, tree.data])])


def _select_clusters(edges: np.ndarray, roots: np.ndarray, top: float, min_cluster_size: int) -> np.ndarray:
    """The hdbscan package's choice of the most lasting clusters, from the forest's trees joined just above `top`."""
    from hdbscan._hdbscan_linkage import label
    from hdbscan.hdbscan_ import _tree_to_labels

    nodes = len(edges) + len(roots)
    if np.isfinite(top):
        # The package never selects the root, so a forest of one tree is given a second of spare nodes.
        spare = nodes + np.arange(min_cluster_size)
        roots = np.append(roots, spare[0])
        chain = np.column_stack([spare[:-1], spare[1:], np.full(len(spare) - 1, top)])
        joins = np.column_stack([*_pairing(roots), np.full(len(roots) - 1, top * 1.001)])
        edges = np.vstack([edges, chain, joins])
    hierarchy = label(edges[np.argsort(edges[:, 2], kind="stable")])
    return _tree_to_labels(None, hierarchy, min_cluster_size)[0][:nodes]


def _pairing(roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Edges that join the roots in pairs, then pairs of pairs: the package is slow on a deep hierarchy."""
    later = np.arange(1, len(roots))
    stride = later & -later
    order = np.argsort(stride, kind="stable")
    return roots[(later - stride)[order]], roots[later[order]]
