"""The synthetic town's insurer: drivers with homes, and a book of policies with claims."""

import numpy as np
import pandas as pd

# Share of drivers, then the mean and spread of distance a day and of the percentage of time speeding.
_KINDS = np.array([(0.62, 45, 9, 5, 3), (0.2, 170, 18, 10, 4), (0.12, 48, 9, 36, 6), (0.06, 172, 18, 68, 9)])


def drivers(random: np.random.Generator, areas: pd.DataFrame, *, count: int = 3_000) -> pd.DataFrame:
    """Four kinds of driver, each with a home."""
    _, distance, distance_sd, speeding, speeding_sd = random.choice(_KINDS, count, p=_KINDS[:, 0]).T
    return pd.DataFrame(
        {
            "id": [f"SYN{number:05d}" for number in range(1, count + 1)],
            "mean_dist_day": random.normal(distance, distance_sd, count).clip(1).round(2),
            "mean_over_speed_perc": random.normal(speeding, speeding_sd, count).clip(0, 100).round().astype(int),
            "lsoa": _homes(random, areas, count)["code"],
        }
    )


def claims(random: np.random.Generator, areas: pd.DataFrame, *, count: int = 40_000) -> pd.DataFrame:
    """A row per policy. `expected` knows age and cover, and nothing of place."""
    homes = _homes(random, areas, count)
    age = random.triangular(18, 42, 88, count).astype(int)
    cover = random.choice(["comprehensive", "third party"], count, p=[0.8, 0.2])
    exposure = np.minimum(random.uniform(0.1, 3, count), 1).round(3)
    expected = exposure * 0.08 * (1 + 1.5 * np.exp((18 - age) / 8)) * np.where(cover == "third party", 1.2, 1)
    made = random.poisson(expected * homes["risk"])
    return pd.DataFrame(
        {
            "area": homes["code"],
            "age": age,
            "cover": cover,
            "exposure": exposure,
            "claims": made,
            "amount": (made * random.lognormal(7.6, 1, count)).round(2),
            "expected": expected.round(5),
        }
    )


def _homes(random: np.random.Generator, areas: pd.DataFrame, count: int) -> pd.DataFrame:
    return areas.sample(count, weights="cars", replace=True, random_state=random, ignore_index=True)
