"""Results that others have published on public tables."""

import pandas as pd
import pytest

import hotspots as hs


@pytest.fixture
def table(shared):
    return lambda name: pd.read_csv(shared / "data/tables" / name)


@pytest.mark.parametrize("seed", [0, 1])
def test_drivers_fall_into_four_segments(table, seed):
    segments = hs.segment(table("driver-data.csv"), seed=seed)
    scores = segments.scores.set_index("k")
    assert scores.silhouette[[2, 3, 4]].round(3).tolist() == [0.708, 0.764, 0.784]
    assert scores.inertia[4] == pytest.approx(739.15, abs=0.01)
    assert segments.segments["count"].tolist() == [2774, 695, 427, 104]
    assert (segments.verdict.real, segments.verdict.better_method) == (True, None)


def test_mall_customers_fall_into_five(table):
    segments = hs.segment(table("Mall_Customers.csv"), features=["Annual Income (k$)", "Spending Score (1-100)"])
    chosen = segments.scores[segments.scores.chosen].iloc[0]
    assert (chosen.k, round(chosen.silhouette, 2), chosen.elbow) == (5, 0.55, True)
    assert segments.verdict.real


def test_wholesale_customers_fall_into_two_or_five_named_profiles(table):
    customers = table("Wholesale_customers.csv")
    scores = hs.segment(customers, scale=False, metric="silhouette").scores
    assert scores.loc[scores.chosen, ["k", "silhouette"]].round(2).to_numpy().tolist() == [[2, 0.51]]
    names = hs.segment(customers, scale=False, k=5).segments.name
    assert names.nunique() == 5
    assert names.str.contains("high Fresh").any()
    assert names.str.contains("high Grocery").any()


def test_the_airline_survey_has_an_elbow_and_a_segment_of_long_delays(table):
    survey = table("airline_passenger_satisfaction.csv.gz")
    segments = hs.segment(survey, k=range(1, 50), fill={"Arrival Delay": "Departure Delay"})
    scores = segments.scores.set_index("k")
    assert "Filled 393 missing values of Arrival Delay from Departure Delay." in segments.notes
    assert scores.inertia[1] == pytest.approx(129_880 * 18)
    assert 5 <= scores.index[scores.elbow].item() <= 12
    assert scores.silhouette_sampled.all()
    assert segments.segments["Arrival Delay"].max() > 120
    assert set(segments.profiles["column"]) >= {"Class", "Satisfaction"}
