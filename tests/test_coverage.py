import numpy as np
import pandas as pd
import pytest

from hotspots.coverage import Coverage, coverage_by_place, dates_of


def dates(first, last, count, seed=0):
    days = pd.date_range(first, last)
    return pd.Series(days[np.random.default_rng(seed).integers(len(days), size=count)])


@pytest.mark.parametrize("count", [30, 300, 30_000])
def test_whole_years_are_whole_however_few_the_collisions(count):
    assert Coverage.of(dates("2016-01-01", "2018-12-31", count)).years == 3


def test_a_missing_year_and_a_part_year_are_not_counted():
    coverage = Coverage.of(pd.concat([dates("2015-01-01", "2015-12-31", 600), dates("2017-01-01", "2017-06-30", 300)]))
    assert coverage.years == 1.5
    assert str(coverage) == "2015 and 2017 (2017 has 6 months)"


def test_records_that_stop_in_the_middle_of_a_month_cover_half_of_it():
    assert Coverage.of(dates("2019-01-01", "2019-04-15", 3_000)).years == pytest.approx(3.5 / 12)


def test_a_mistyped_date_adds_no_year():
    mistyped = pd.Series(pd.to_datetime(["2081-05-01", "2008-02-03"]))
    assert str(Coverage.of(pd.concat([dates("2018-01-01", "2018-12-31", 900), mistyped]))) == "2018"


def test_a_lockdown_is_a_quiet_time_and_not_a_gap():
    year = dates("2020-01-01", "2020-12-31", 1_200)
    assert Coverage.of(year[(year.dt.month != 4) | (year.index % 4 == 0)]).years == 1


def test_no_dates_cover_nothing():
    assert Coverage.of(dates_of(pd.DataFrame(index=range(5)))).years == 0


def test_years_without_dates_are_covered_whole():
    spread = dates_of(pd.DataFrame({"year": pd.array([2015] * 200 + [2018] * 300, "Int64")}))
    assert Coverage.of(spread).by_year.to_dict() == {2015: 1, 2018: 1}


def test_each_town_in_one_file_has_its_own_years():
    when = pd.concat([dates("2015-01-01", "2019-12-31", 3_000), dates("2018-01-01", "2019-12-31", 3_000)])
    points = np.random.default_rng(0).uniform(0, 5_000, (6_000, 2))
    points[3_000:, 0] += 5_000
    place, coverages = coverage_by_place(points, when, Coverage.of(when))
    years = np.array([each.years for each in coverages])[place]
    assert (years[:3_000] == 5).mean() > 0.99
    assert (years[3_000:] == 2).mean() > 0.97


def test_a_junction_that_opened_last_year_is_not_a_place_with_one_year_of_records():
    when = pd.concat([dates("2015-01-01", "2019-12-31", 3_000), dates("2019-01-01", "2019-12-31", 600)])
    points = np.vstack([np.random.default_rng(0).uniform(0, 5_000, (3_000, 2)), np.full((600, 2), 2_500)])
    assert [each.years for each in coverage_by_place(points, when, Coverage.of(when))[1]] == [5]
