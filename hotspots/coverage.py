"""The time that a set of records covers, so that a part-year or a missing year is not read as a quiet one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hotspots.words import spans

# A gap that should have held this many collisions is missing data: chance leaves it empty 1 time in 3,000.
_TELLING_GAP = 8


@dataclass(frozen=True)
class Coverage:
    """The calendar months in which collisions were being recorded."""

    months: pd.PeriodIndex

    @classmethod
    def of(cls, dates: pd.Series) -> "Coverage":
        """Every month of the years seen, less the gaps that chance cannot explain."""
        seen = dates.dropna().dt.to_period("M").value_counts()
        if seen.empty:
            return cls(pd.PeriodIndex([], freq="M"))
        months = pd.period_range(f"{seen.index.min().year}-01", f"{seen.index.max().year}-12", freq="M")
        counts = seen.reindex(months, fill_value=0)
        empty = counts == 0
        gap_months = empty.groupby((~empty).cumsum()).transform("sum")
        usual = np.median(counts[~empty]) if counts.max() >= _TELLING_GAP else counts.mean()
        return cls(months[~empty | (gap_months * usual < _TELLING_GAP)])

    @property
    def years(self) -> float:
        """How many years' worth of records there are."""
        return len(self.months) / 12

    @property
    def by_year(self) -> pd.Series:
        """The share covered of each calendar year that has any."""
        return self.months.year.value_counts().sort_index() / 12

    def __str__(self) -> str:
        parts = [f"{year} has {share * 12:.0f} months" for year, share in self.by_year.items() if share < 1]
        return spans(self.by_year.index) + (f" ({'; '.join(parts)})" if parts else "")
