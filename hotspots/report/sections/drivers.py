"""Driver segments and their factors. Drivers are shown only in bins."""

import numpy as np
import pandas as pd

from hotspots.assumptions import Assumptions
from hotspots.clustering.segments import Segments
from hotspots.pricing.drivers import DriverRisk
from hotspots.pricing.loading import DISTANCE, SPEEDING
from hotspots.report.blocks import Block, Chart, Column, Details, Heading, Mark, Note, Row, Section, Series, Table
from hotspots.report.sections.evidence import DEVIANCE
from hotspots.words import counted, listed

_LABELS = {DISTANCE: "Distance a day", SPEEDING: "Over the speed limit (%)"}
_BINS = 30


def driver_findings(risk: DriverRisk) -> list[str]:
    """The segments, from the least risky to the most."""
    table = risk.table
    source = "from their claims" if risk.basis == "claims" else "assumed"
    segments = "; ".join(f"{row.name} ({row.count:,}, factor {row.factor:.2f})" for row in table.itertuples())
    drivers = counted(table["count"].sum(), "driver")
    return [f"{drivers} fall into {counted(len(table), 'segment')}, with factors {source}: {segments}."]


def drivers_section(risk: DriverRisk, assumptions: Assumptions, *, continuous: bool) -> Section:
    """The segments on a binned scatter, their factors, and the steps in price between them."""
    segments, smallest = risk.segments, assumptions.territory.smallest_count_shown
    features = segments.model.features
    table = risk.table.copy()
    # The mean of a handful of drivers is as good as their own figures.
    table.loc[table["count"] < smallest, table.columns.intersection(features)] = np.nan
    columns = [
        Column("segment", "Segment", "{:d}"),
        Column("name", "Name"),
        Column("count", "Drivers", bar=True),
        *(Column(name, _LABELS.get(name, name), "{:,.1f}") for name in features if name in table),
        Column("factor", "Factor" if risk.basis == "claims" else "Factor (assumed)", "{:.2f}"),
    ]
    assumed = [] if risk.basis == "claims" else [_assumption(assumptions)]
    blocks: list[Block] = [
        f"Drivers are split on {listed(_LABELS.get(name, name).lower() for name in features)}, standardised, and the "
        f"segments are numbered from the least risky. {segments.reason}",
        *(Note(text, "Assumed") for text in assumed),
        Table("Segments", table, columns),
        Row([*_scatter(segments, smallest), *_tuning(segments)]),
        *_cliff_blocks(risk, continuous=continuous),
    ]
    if risk.validation is not None:
        caption = "From five-fold cross-validation. A saving below twice its standard error may be chance."
        blocks.append(Table("Tested on drivers held out", risk.validation, DEVIANCE, caption=caption))
    measured = (
        "The loading is a Poisson GLM on the drivers' claims, net of territory. A segment's factor is its mean loading, "
        "moved towards its own claims as far as they are credible."
    )
    method = [measured] * (risk.basis == "claims")
    return Section(
        "drivers", "Driver segments", blocks, findings=driver_findings(risk), method=method, assumptions=assumed
    )


def _assumption(assumptions: Assumptions) -> str:
    rules = assumptions.drivers
    return (
        f"With no claims to learn from, a driver's risk is assumed to grow as distance to the power "
        f"{rules.distance_exponent:g}, and by {rules.speeding_loading:.1%} for each point of speeding."
    )


def _scatter(segments: Segments, smallest: int) -> list[Block]:
    values = segments.values.iloc[:, :2]
    if values.shape[1] < 2:
        return []
    low, width = values.min(), (values.max() - values.min()) / _BINS
    middles = low + (((values - low) // width).clip(upper=_BINS - 1) + 0.5) * width
    bins = pd.DataFrame({"segment": segments.labels, "x": middles.iloc[:, 0], "y": middles.iloc[:, 1]}).value_counts()
    bins = bins.sort_index().reset_index()
    series = [
        Series(
            "dots",
            each["x"],
            each["y"],
            segments.model.names[number - 1],
            size=each["count"].clip(lower=smallest),
            colour=number - 1,
        )
        for number, each in bins.groupby("segment")
    ]
    labels = [_LABELS.get(name, name) for name in values]
    caption = (
        f"Each dot is a bin, and its area is the number of drivers. Fewer than {smallest} are drawn as {smallest}."
    )
    return [Chart("Drivers by segment", series, labels[0], labels[1], caption=caption)]


def _tuning(segments: Segments) -> list[Block]:
    scores = segments.scores.dropna(subset="silhouette")
    marks = [Mark("chosen", row.k, row.silhouette) for row in scores[scores["chosen"]].itertuples()]
    curve = Series("line", scores["k"], scores["silhouette"])
    return [Chart("Choosing the number of segments", [curve], "Segments", "Silhouette", marks=marks)] * (
        len(scores) > 1
    )


def _cliff_blocks(risk: DriverRisk, *, continuous: bool) -> list[Block]:
    if risk.cliffs.empty:
        return []
    largest = risk.cliffs.iloc[0]
    remedy = (
        "This tariff charges a smooth loading, which has none."
        if continuous
        else "--continuous charges a smooth loading, which has none."
    )
    columns = [
        Column("from_segment", "From segment", "{:d}"),
        Column("to_segment", "To", "{:d}"),
        Column("step", "Step in risk premium", "{:+.0%}"),
        *(Column(f"at_{name}", f"At: {_LABELS.get(name, name)}", "{:,.1f}") for name in risk.segments.model.features),
    ]
    return [
        Heading("Cliffs"),
        f"A segment's edge is a cliff in price. The largest is {largest['step']:+.0%}, between near-identical drivers "
        f"in segments {largest['from_segment']:.0f} and {largest['to_segment']:.0f}. {remedy}",
        Details("Where the segments meet", [Table("Cliffs", risk.cliffs, columns)]),
    ]
