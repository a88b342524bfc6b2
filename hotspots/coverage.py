"""The time that a set of records covers, so that a part-year or a missing year is not read as a quiet one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hotspots.words import counted, spans

# A gap that should have held this many collisions is missing data: chance leaves it empty 1 time in 3,000.
_TELLING_GAP = 8
# Places are judged in thousands of patches, so each needs stronger evidence than one file's months do.
_TELLING_YEAR = 15
# Narrower than this, a patch with an empty year is a new or closed road, not a gap in the records.
_NARROWEST_PATCH_M = 500
_WITNESSES = 20


@dataclass(frozen=True)
class Coverage:
    """The calendar months in which collisions were being recorded."""

    months: pd.PeriodIndex
    part_months: Mapping[pd.Period, float] = field(default_factory=dict)
    """The share covered of a month in which the records start or stop."""

    @classmethod
    def of(cls, dates: pd.Series) -> "Coverage":
        """Every month of the years seen, less the gaps that chance cannot explain."""
        days = dates.value_counts().sort_index()
        if days.empty:
            return cls(pd.PeriodIndex([], freq="M"))
        month_of_day = days.index.to_period("M")
        seen = days.groupby(month_of_day).sum()
        every = pd.period_range(f"{seen.index[0].year}-01", f"{seen.index[-1].year}-12", freq="M")
        counts = seen.reindex(every, fill_value=0)
        # A few mistyped dates do not make a month of records.
        empty = counts <= min(3, np.average(seen, weights=seen) / 25)
        busy = counts[~empty]
        usual = busy.median() if busy.max() >= _TELLING_GAP else counts[every.year.isin(seen.index.year)].mean()
        gap_months = empty.groupby((~empty).cumsum()).transform("sum")
        months = every[~empty | (gap_months * usual < _TELLING_GAP)]

        recorded = days.index[month_of_day.isin(months)]
        part_months: dict[pd.Period, float] = {}
        for month, gap in (
            (months[0], recorded[0] - months[0].start_time),
            (months[-1], months[-1].end_time - recorded[-1]),
        ):
            missing = gap.days / month.days_in_month
            if gap.days > 3 and missing * usual >= _TELLING_GAP and busy.get(month, 0) < usual * (1 - missing / 2):
                part_months[month] = part_months.get(month, 1) - missing
        return cls(months, part_months)

    @property
    def by_month(self) -> pd.Series:
        """The share covered of each month that has any."""
        return pd.Series([self.part_months.get(month, 1.0) for month in self.months], self.months, float)

    @property
    def by_year(self) -> pd.Series:
        """The share covered of each calendar year that has any."""
        return self.by_month.groupby(self.months.year).sum() / 12

    @property
    def years(self) -> float:
        """How many years' worth of records there are."""
        return float(self.by_month.sum() / 12)

    def during(self, years: Iterable[int]) -> "Coverage":
        """The part that falls in these calendar years."""
        return Coverage(self.months[self.months.year.isin(list(years))], self.part_months)

    def __str__(self) -> str:
        months = (self.by_year * 12).round().astype(int)
        parts = [f"{year} has {counted(max(count, 1), 'month')}" for year, count in months[months < 12].items()]
        return spans(months.index) + (f" ({'; '.join(parts)})" if parts else "")


def dates_of(collisions: pd.DataFrame) -> pd.Series:
    """Each collision's date. Those with only a year are spread over it, so that it reads as wholly covered."""
    known = collisions.reindex(columns=["date", "year"])
    dates = known["date"].astype("datetime64[us]")
    bare = (dates.isna() & known["year"].notna()).to_numpy()
    if bare.any():
        years = known["year"][bare].astype(int)
        in_year = years.groupby(years.to_numpy())
        days = ((in_year.cumcount() + 0.5) / in_year.transform("size") * 365).to_numpy(int)
        dates[bare] = (years.to_numpy() - 1970).astype("datetime64[Y]") + days.astype("timedelta64[D]")
    return dates


def coverage_by_place(points: np.ndarray, dates: pd.Series, coverage: Coverage) -> tuple[np.ndarray, list[Coverage]]:
    """Each point's position in a list of coverages, for a source that holds different years in different places.

    The places are found from the points, because authorities change their codes from one year to the next.
    Most sources have one: `coverage` itself.
    """
    from scipy.spatial import KDTree

    shares = coverage.by_year
    year = shares.index.get_indexer(dates.dt.year)
    known, known_year = points[year >= 0], year[year >= 0]
    patterns = _year_patterns(known, known_year, shares.to_numpy()) if len(shares) > 1 else []
    if len(patterns) < 2:
        return np.zeros(len(points), int), [coverage]

    witnesses = known_year[KDTree(known).query(points, _WITNESSES)[1]]
    # A witness from a year that the pattern lacks is unlikely but possible: it may be just over the border.
    chances = [np.where(held, 1, 0.02) / shares[held].sum() for held in patterns]
    support = np.array([np.log(chance)[witnesses].sum(axis=1) for chance in chances])
    # Whatever its neighbours say, a collision proves that its own year was recorded where it happened.
    support -= 1e6 * (~np.array(patterns)[:, year] & (year >= 0))
    used, place = np.unique(support.argmax(axis=0), return_inverse=True)
    return place, [coverage.during(shares.index[patterns[each]]) for each in used]


def _year_patterns(points: np.ndarray, year: np.ndarray, shares: np.ndarray) -> list[np.ndarray]:
    """The distinct sets of years held by patches in which each year is plainly there or plainly not."""
    patterns = set()
    for rows in _patches(points, np.arange(len(points)), fewest=25 * len(shares)):
        counts = np.bincount(year[rows], minlength=len(shares))
        expected = shares * counts.dot(counts) / counts.dot(shares)
        telling = expected >= _TELLING_YEAR
        absent = telling & (counts < expected / 10)
        if not (telling & ~absent & (counts < expected * 0.4)).any():
            patterns.add(tuple(~absent))
    return [np.array(pattern) for pattern in sorted(patterns)]


def _patches(points: np.ndarray, rows: np.ndarray, *, fewest: int) -> Iterator[np.ndarray]:
    """The rows, halved across their longer side for as long as the halves stay large enough to judge."""
    if len(rows) < fewest:
        return
    own = points[rows]
    extent_m = np.subtract(*np.quantile(own, [0.75, 0.25], axis=0)) * 2
    if extent_m.max() < _NARROWEST_PATCH_M:
        return
    if len(rows) < 2 * fewest or extent_m.max() < 2 * _NARROWEST_PATCH_M:
        yield rows
        return
    for half in np.array_split(rows[np.argsort(own[:, extent_m.argmax()], kind="stable")], 2):
        yield from _patches(points, half, fewest=fewest)
