"""HDBSCAN's choice of clusters from a spanning forest, by the hdbscan package.

The package's estimator would repeat the neighbour search for every setting, and can bound neither a link's length
nor a cluster's width, so the forest is built here and handed to its tree functions.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from hotspots.clustering.metrics import compact, widths
from hotspots.clustering.models import NOISE

_TIGHTEN = 0.75
_BATCH_ROWS = 50_000


@dataclass(frozen=True)
class Forest:
    """Distinct points, and the lightest links that join them. A link weighs its mutual reachability."""

    points: np.ndarray
    counts: np.ndarray
    cores: np.ndarray
    ends: np.ndarray
    weights: np.ndarray

    @classmethod
    def spanning(
        cls, points: np.ndarray, counts: np.ndarray, cores: np.ndarray, ends: np.ndarray, lengths: np.ndarray
    ) -> "Forest":
        """From links of which none is listed twice in one direction."""
        weights = np.maximum(lengths, np.maximum(cores[ends[0]], cores[ends[1]]))
        tree = minimum_spanning_tree(
            coo_array((weights, tuple(ends)), shape=(len(points),) * 2), overwrite=True
        ).tocoo()
        return cls(points, counts, cores, np.stack([tree.row, tree.col]), tree.data)

    def part(self, keep: np.ndarray) -> "Forest":
        """The points kept, and the links among them."""
        inside = keep[self.ends].all(axis=0)
        ends = (np.cumsum(keep) - 1)[self.ends[:, inside]]
        return Forest(self.points[keep], self.counts[keep], self.cores[keep], ends, self.weights[inside])

    def cut(self, top: float) -> "Forest":
        """Without the links heavier than `top`."""
        light = self.weights <= top
        return Forest(self.points, self.counts, self.cores, self.ends[:, light], self.weights[light])


def components(ends: np.ndarray, count: int) -> np.ndarray:
    """The group of each of `count` nodes that these links join."""
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def select_clusters(forest: Forest, *, top: float, min_cluster_size: int, grain: float, widest: float) -> np.ndarray:
    """Each point's cluster. A tree wider than `widest` is cut lower until its pieces fit, so a city is judged more
    strictly than the country. No link joins two trees, so they are clustered in batches with no seam.
    """
    labels, places = np.full(len(forest.points), NOISE), np.arange(len(forest.points))
    while len(places):
        trees = components(forest.ends, len(places))
        sizes = np.bincount(trees, forest.counts * (forest.cores <= top))
        large, wide = sizes >= min_cluster_size, widths(forest.points, trees) > widest
        ready = large & ~wide
        batches = np.where(ready, np.cumsum(sizes * ready) // _BATCH_ROWS, -1)
        for batch in np.unique(batches[ready]):
            keep = batches[trees] == batch
            found = _most_lasting(forest.part(keep), compact(trees[keep]), top, min_cluster_size, min(grain, top))
            labels[places[keep]] = np.where(found >= 0, found + labels.max() + 1, NOISE)
        top *= _TIGHTEN
        again = (large & wide)[trees]
        forest, places = forest.part(again).cut(top), places[again]
    return labels


def _most_lasting(forest: Forest, trees: np.ndarray, top: float, min_cluster_size: int, grain: float) -> np.ndarray:
    from hdbscan._hdbscan_linkage import label
    from hdbscan.hdbscan_ import _tree_to_labels

    # Every row needs a node, so each repeat of a point hangs from it at its core distance.
    repeated, rows = np.repeat(np.arange(len(trees)), forest.counts - 1), forest.counts.sum()
    edges = [
        np.column_stack([repeated, np.arange(len(trees), rows), forest.cores[repeated].clip(grain)]),
        np.column_stack([*forest.ends, forest.weights.clip(grain)]),
    ]
    if np.isfinite(top):
        # The package never selects the root, so there is always one more tree, of spare nodes.
        spare = rows + np.arange(min_cluster_size)
        roots = np.append(np.unique(trees, return_index=True)[1], spare[0])
        edges += [_joins(spare, top), _joins(roots, top * 1.001)]
    stacked = np.vstack(edges)
    hierarchy = label(stacked[np.argsort(stacked[:, 2], kind="stable")])
    return _tree_to_labels(None, hierarchy, min_cluster_size)[0][: len(trees)]


def _joins(nodes: np.ndarray, weight: float) -> np.ndarray:
    """Edges that join the nodes in pairs, then pairs of pairs: the package is slow on a deep hierarchy."""
    later = np.arange(1, len(nodes))
    later = later[np.argsort(later & -later, kind="stable")]
    return np.column_stack([nodes[later - (later & -later)], nodes[later], np.full(len(later), weight)])
