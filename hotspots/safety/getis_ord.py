"""Getis-Ord Gi* for counts, with p-values that hold when most of the counts are small."""

import numpy as np
import pandas as pd
from scipy import sparse, special


def gi_star(counts: np.ndarray, sizes: np.ndarray, neighbours: sparse.csr_array) -> pd.DataFrame:
    """Each area's `gi_star`, and the two-sided `p` that its neighbourhood is unusual by chance.

    `neighbours` is 1 for each area and those that touch it. The statistic is Ord and Getis's (1995): the
    neighbourhood's count, less its mean, over its standard deviation when counts are dealt out at random.

    Sums of small counts are far from normal, so `p` comes from the negative binomial of that mean and
    variance. The count must also be unusual for the ground covered (`sizes`), so that a large area is not
    hot merely for being large, nor a small one cold.
    """
    areas, total = len(counts), counts.sum()
    members, seen = neighbours.sum(axis=1), neighbours @ counts
    mean = members * counts.mean()
    variance = counts.var() * members * (areas - members) / (areas - 1)
    statistic = np.divide(seen - mean, np.sqrt(variance), out=np.zeros(areas), where=variance > 0)

    # Counts that happen to be more even than Poisson's are no reason to lower the bar.
    success = np.minimum(mean / np.maximum(variance, 1e-12), 1 - 1e-6)
    shape = mean * success / (1 - success)
    at_least = np.where(seen > 0, special.betainc(seen, shape, 1 - success), 1)
    at_most = special.betainc(shape, seen + 1, success)

    share = np.minimum(neighbours @ sizes / sizes.sum(), 1)
    high = np.maximum(at_least, special.bdtrc(seen - 1, total, share))
    low = np.maximum(at_most, special.bdtr(seen, total, share))
    return pd.DataFrame({"gi_star": statistic, "p": np.minimum(1, 2 * np.where(statistic > 0, high, low))})
