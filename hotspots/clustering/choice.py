"""Which k to take, and why."""

from collections.abc import Callable

import pandas as pd

from hotspots.words import listed, spans

# Gaps smaller than these are what another seed or sample would make. BIC's is per row.
_MARGINS = {"silhouette": 0.015, "davies_bouldin": 0.04, "bic": 0.1}
_STABILITY_MARGIN = 0.02
_MOST_TIES = 5
# Kaufman and Rousseeuw read a silhouette below this as no substantial structure.
_WEAK_SILHOUETTE = 0.25
_NAMES = {"silhouette": "silhouette", "davies_bouldin": "Davies-Bouldin", "bic": "BIC"}


def choose_k(
    scores: pd.DataFrame, *, method: str, metric: str | None, rows: int, stability: Callable[[int], float]
) -> tuple[int, str]:
    """The best k of `scores`, which is indexed by k, and the reason.

    With no `metric`, each measure's gap from its best is counted in margins, and the gaps are averaged. Candidates
    within one margin of the leader tie, and the most stable of them wins.
    """
    if len(scores) == 1:
        return int(scores.index[0]), "it was the only number tried"
    elbow = scores.index[scores.elbow]
    weak = metric is None and method == "kmeans" and scores.silhouette.max() < _WEAK_SILHOUETTE
    if len(elbow) and (metric == "elbow" or weak):
        because = f", which decides because no silhouette reaches {_WEAK_SILHOUETTE}" if weak else ""
        return int(elbow[0]), f"it is the elbow of the inertia curve{because}"

    measures = _measures(method, metric)
    losses = scores[measures].mul([{"silhouette": -1, "bic": 1 / rows}.get(name, 1) for name in measures])
    if len(measures) > 1:
        # A cluster of one or two rows has next to no spread, which Davies-Bouldin takes for a virtue.
        losses["davies_bouldin"] = losses.davies_bouldin.where(scores.smallest > 2)
    gaps = ((losses - losses.min()) / [_MARGINS[name] for name in measures]).mean(axis=1)
    gaps = gaps.where(losses[measures[0]].notna(), float("inf")).sort_values(kind="stable")
    # A gain on one measure can hide a loss on another, so a tie must also be close in silhouette.
    far = (scores.silhouette - scores.silhouette[gaps.index[0]]).abs() > 2 * _MARGINS["silhouette"]
    alike = gaps.index[(gaps <= gaps.iloc[0] + 1) & ~far[gaps.index]][:_MOST_TIES]
    leader = int(alike[0])
    used = [_NAMES[name] for name in measures if losses[name].notna().any()]
    judged_by = listed(used) + (" together" if len(used) > 1 else "")
    if len(alike) == 1:
        no_elbow = "the inertia curve has no elbow, and " if metric == "elbow" else ""
        return leader, f"{no_elbow}it scores best by {judged_by} (silhouette {scores.silhouette[leader]:.3f})"

    steadiness = pd.Series({k: stability(k) for k in alike})
    tied = scores.silhouette[alike]
    tie = f"{spans(alike)} score alike by {judged_by} (silhouette {tied.min():.3f} to {tied.max():.3f})"
    if metric not in (None, "elbow"):
        return leader, f"{tie}, and {leader} is the best on that measure"
    k = int((steadiness >= steadiness.max() - _STABILITY_MARGIN).idxmax())
    rank = "the most stable" if steadiness[k] == steadiness.max() else "the best-scoring of the most stable"
    return k, f"{tie}, and {k} is {rank} over seeds and resamples (agreement {steadiness[k]:.2f})"


def _measures(method: str, metric: str | None) -> list[str]:
    if metric and metric != "elbow":
        return [metric.replace("-", "_")]
    return ["silhouette", "davies_bouldin", *(["bic"] if method == "gmm" else [])]
