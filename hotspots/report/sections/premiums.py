"""Premiums: how one is built up, where they are high, and who pays more or less. No single driver is shown."""

import geopandas as gpd
import pandas as pd

from hotspots.assumptions import DEFAULTS
from hotspots.errors import InputError
from hotspots.pricing.dislocation import Dislocation
from hotspots.pricing.tariff import PRICED, Tariff
from hotspots.report.blocks import (
    Block,
    Builder,
    Chart,
    Column,
    Details,
    Figure,
    Heading,
    Layer,
    Map,
    Note,
    Row,
    Scale,
    Section,
    Series,
    Step,
    Table,
    map_of,
)
from hotspots.report.sections.evidence import comparison_blocks
from hotspots.words import counted

_MONEY = "£{:,.2f}"
_CHANGE = Column("change", "Change", "{:+.1%}")
_TOTALS = (
    Column("drivers", "Drivers"),
    Column("before", "Before", "£{:,.0f}"),
    Column("after", "After", "£{:,.0f}"),
    _CHANGE,
)
_LEVELS = {
    "assumed": "The base is assumed, not measured, so these premiums show a tariff's shape and not a market price.",
    "claims": "The base is the book's own claims cost a year.",
    "current premiums": "The base is set so that the book pays the total that it pays now.",
}


def premium_findings(tariff: Tariff, dislocation: Dislocation) -> list[str]:
    """The range of the rates, and how many drivers were priced."""
    rates, priced = tariff.rates()["premium"], dislocation.statuses.get(PRICED, 0)
    assumed = " on an assumed base" if tariff.base_basis == "assumed" else ""
    drivers = counted(dislocation.statuses.sum(), "driver")
    average = f", at £{dislocation.total_premium / priced:,.2f} on average" if priced else ", so only rates are given"
    return [
        f"Premiums by segment and area run from £{rates.min():,.0f} to £{rates.max():,.0f}{assumed}. "
        f"{f'{priced:,}' if priced else 'None'} of {drivers} could be priced{average}."
    ]


def premiums_section(
    tariff: Tariff,
    dislocation: Dislocation,
    *,
    smallest: int = DEFAULTS.territory.smallest_count_shown,
    compared: pd.DataFrame | None = None,
    compared_by: str | None = None,
) -> Section:
    """The rates on a map and built up step by step, then the dislocation."""
    areas, names = _rates_by_area(tariff), _segment_labels(tariff)
    chart = _map(tariff, areas) if isinstance(areas, gpd.GeoDataFrame) else None
    rules, premiums = tariff.premium, areas[[f"premium_{number}" for number in range(len(names))]]
    blocks: list[Block] = [
        "The risk premium is the base, times the driver's factor, times the territory's. Expenses, margin and tax "
        "follow. The examples here are of a segment in an area, and never of a person."
        + " Each driver is charged their own loading, of which a segment's factor is the average."
        * tariff.continuous,
        Note(_LEVELS[tariff.base_basis], "Assumed" if tariff.base_basis == "assumed" else "Base"),
        *([chart] if chart else []),
        Builder(
            "Build a premium",
            dict(zip(names, tariff.segment_factors, strict=True)),
            areas,
            _steps(tariff),
            premiums=premiums.set_axis(names, axis=1),
            links=chart.layers if chart else (),
        ),
    ]
    if len(dislocation.statuses.drop(PRICED, errors="ignore")):
        statuses = dislocation.statuses.rename("drivers").rename_axis("status").reset_index()
        blocks.append(Table("Who could be priced", statuses, caption="premiums.csv has each driver's status."))
    if dislocation.by_segment["drivers"].sum() >= smallest and (
        tariff.homes or dislocation.against == "current premiums"
    ):
        blocks += _dislocation_blocks(tariff, dislocation, areas, smallest)
    if compared is not None:
        figures = [
            Column("territory_factor", "Territory factor", "{:.2f}"),
            Column("driver_factor", "Driver factor", "{:.2f}"),
        ]
        blocks += comparison_blocks(
            compared, str(compared_by), [*figures, Column("premium", "Premium", _MONEY)], smallest=smallest
        )
    assumed = f"a base of £{tariff.base / tariff.off_balance:,.2f}, " if tariff.base_basis == "assumed" else ""
    return Section(
        "premiums",
        "Premiums",
        blocks,
        findings=premium_findings(tariff, dislocation),
        figures=[
            Figure(
                f"£{premiums.min().min():,.0f} to £{premiums.max().max():,.0f}",
                "premiums",
                f"base: {tariff.base_basis}",
            )
        ],
        assumptions=[
            f"Premiums assume {assumed}expenses of £{rules.fixed_expenses:,.2f} and {rules.expense_rate:.1%}, a margin "
            f"of {rules.margin_rate:.1%}, a minimum of £{rules.minimum_premium:,.2f} and tax at {rules.tax_rate:.1%}."
        ],
    )


@map_of.register
def tariff_map(tariff: Tariff) -> Map:
    """The premium in each area, with a switch between the segments."""
    areas = _rates_by_area(tariff)
    if not isinstance(areas, gpd.GeoDataFrame):
        raise InputError("This tariff has no boundaries to map. Build it on territories that have them.")
    return _map(tariff, areas)


def _segment_labels(tariff: Tariff) -> list[str]:
    return [f"{number}: {name}" for number, name in enumerate(tariff.segmentation.names, 1)]


def _rates_by_area(tariff: Tariff) -> pd.DataFrame:
    """The areas, with a column of premiums for each segment."""
    by_segment = tariff.rates()["premium"].to_numpy().reshape(len(tariff.segment_factors), -1)
    return tariff.areas.assign(**{f"premium_{number}": premiums for number, premiums in enumerate(by_segment)})


def _map(tariff: Tariff, areas: gpd.GeoDataFrame) -> Map:
    names = _segment_labels(tariff)
    fields = [Column("factor", "Territory factor", "{:.2f}")]
    fields += [Column(f"premium_{number}", name, _MONEY) for number, name in enumerate(names)]
    layers = [
        Layer(
            name,
            areas,
            colour=Scale(Column(field.name, "Premium", "£{:,.0f}")),
            title="area",
            fields=fields,
            choice=name,
        )
        for name, field in zip(names, fields[1:], strict=True)
    ]
    return Map(
        "Premium by segment", layers, switch="Segment", collisions="none", caption="Each segment has its own scale."
    )


def _steps(tariff: Tariff) -> list[Step]:
    rules = tariff.premium
    return [
        Step("Base", "plus", tariff.base, tariff.base_basis),
        Step("Driver factor", "times", "segment", tariff.driver_basis),
        Step("Territory factor", "times", "area"),
        Step("Risk premium", "subtotal"),
        Step("Fixed expenses", "plus", rules.fixed_expenses, "assumed"),
        Step("Other expenses and margin", "times", 1 / (1 - rules.expense_rate - rules.margin_rate), "assumed"),
        Step("Minimum premium", "at least", rules.minimum_premium, "assumed"),
        Step("Insurance Premium Tax", "times", 1 + rules.tax_rate),
    ]


def _dislocation_blocks(tariff: Tariff, dislocation: Dislocation, areas: pd.DataFrame, smallest: int) -> list[Block]:
    tables = {name: table[table["drivers"] >= smallest] for name, table in dislocation.tables().items()}
    total = dislocation.by_segment.sum()
    sizes = Series("bars", tables["size"]["size"], tables["size"]["drivers"])
    segments = tables["segment"].assign(
        name=lambda table: table["segment"].map(dict(enumerate(_segment_labels(tariff), 1)))
    )
    blocks: list[Block] = [
        Heading("Who pays more, and who less"),
        f"Against {dislocation.against}, the total for {counted(int(total['drivers']), 'driver')} goes from "
        f"£{total['before']:,.0f} to £{total['after']:,.0f}. The off-balance in the base is {tariff.off_balance:.4f}. "
        f"Groups of fewer than {smallest} drivers are left out.",
        Row(
            [
                Chart("Drivers by the change in their premium", [sizes], "", "Drivers", horizontal=True),
                Table("By segment", segments, [Column("name", "Segment"), *_TOTALS]),
            ]
        ),
    ]
    places = areas[areas.columns.intersection(["area", "geometry"])].merge(tables["area"], on="area")
    if len(places) > 1:
        places = places.sort_values("change", ascending=False, kind="stable")
        where: list[Block] = [Table("By area, largest rise first", places, [Column("area", "Area"), *_TOTALS])]
        if isinstance(places, gpd.GeoDataFrame):
            layer = Layer("Change", places, colour=Scale(_CHANGE, "diverging", centre=0), title="area", fields=_TOTALS)
            where.insert(0, Map("Change in premium", [layer], collisions="none"))
        blocks.append(Details("Where", where))
    return blocks
