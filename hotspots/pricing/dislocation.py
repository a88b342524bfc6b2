"""Who pays more or less, by how much and where. Sums only, so a book may be tallied in pieces."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hotspots.pricing.premium import premium_steps
from hotspots.pricing.tariff import Tariff

_EDGES = np.array([-0.3, -0.2, -0.1, -0.05, -0.01, 0.01, 0.05, 0.1, 0.2, 0.3])
CHANGES = (
    "down over 30%", "down 20 to 30%", "down 10 to 20%", "down 5 to 10%", "down 1 to 5%", "within 1%",
    "up 1 to 5%", "up 5 to 10%", "up 10 to 20%", "up 20 to 30%", "up over 30%",
)  # fmt: skip


@dataclass(frozen=True)
class Dislocation:
    """Each table but `statuses` has `drivers`, and their total premium `before` and `after`."""

    against: str
    """What `before` is: "current premiums" or "the same tariff without territory"."""
    statuses: pd.Series
    """The number of drivers with each status."""
    total_premium: float
    by_change: pd.DataFrame
    by_segment: pd.DataFrame
    by_area: pd.DataFrame

    @classmethod
    def of(cls, premiums: pd.DataFrame, tariff: Tariff) -> "Dislocation":
        """From the result of `tariff.price`."""
        renewing = "current_premium" in premiums
        flat_cost = tariff.base / tariff.off_balance * premiums["driver_factor"].to_numpy()
        before = premiums["current_premium"] if renewing else premium_steps(flat_cost, tariff.premium)["premium"]
        rows = premiums[["segment", "area"]].assign(drivers=1, before=before, after=premiums["premium"]).dropna()
        rows["change"] = np.searchsorted(_EDGES, (rows["after"] / rows["before"] - 1).round(9))
        return cls(
            "current premiums" if renewing else "the same tariff without territory",
            premiums["status"].value_counts().sort_index(),
            premiums["premium"].sum(),
            *(rows.groupby(key)[["drivers", "before", "after"]].sum() for key in ("change", "segment", "area")),
        )

    def __add__(self, other: "Dislocation") -> "Dislocation":
        def summed(name: str) -> pd.DataFrame:
            return pd.concat([getattr(self, name), getattr(other, name)]).groupby(level=0).sum()

        tables = map(summed, ("by_change", "by_segment", "by_area"))
        return Dislocation(self.against, summed("statuses"), self.total_premium + other.total_premium, *tables)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The three breakdowns by name, each with the `change` in its total."""
        by_size = self.by_change.reindex(range(len(CHANGES)), fill_value=0).set_axis(pd.Index(CHANGES, name="size"))
        named = {"size": by_size, "segment": self.by_segment, "area": self.by_area}
        return {
            name: table.round(2).assign(change=table["after"] / table["before"] - 1).reset_index()
            for name, table in named.items()
        }
