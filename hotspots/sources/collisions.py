"""Read collisions from any source into the clean table of `hotspots.columns`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
from pyproj import CRS

from hotspots.columns import LABELS, SEVERITIES
from hotspots.coverage import Coverage
from hotspots.errors import InputError
from hotspots.geometry import BNG
from hotspots.sources import remarks
from hotspots.sources.areas import are_lsoas, check_areas, clean_areas, read_areas
from hotspots.sources.choosing import Fetched, Geography, fetch, is_near, selected_shapes
from hotspots.sources.cleaning import COUNTS, FLAGS
from hotspots.sources.dates import DateOrder
from hotspots.sources.joins import driver_homes
from hotspots.sources.layouts import Layout, Source, find_layouts
from hotspots.sources.lsoas import load_lookup
from hotspots.sources.merging import unique_identifiers
from hotspots.sources.positions import points_of, stray_faults
from hotspots.sources.publishers import DFT_CREDIT
from hotspots.sources.selection import Selection
from hotspots.sources.store import open_store
from hotspots.words import counted, listed

_TYPES: dict[str, Any] = {
    "collision_index": "str",
    "date": "datetime64[us]",
    "year": "Int64",
    "hour": "Int64",
    "severity": None,
    "easting": float,
    "northing": float,
    "lsoa": "str",
    "authority": "str",
    **dict.fromkeys(LABELS),
    **dict.fromkeys(COUNTS, "Int64"),
    "adjusted_serious": float,
    **dict.fromkeys(FLAGS, "boolean"),
}


@dataclass(frozen=True)
class Account:
    """Where the collision tables' rows went: rows_in = used + merged + set_aside + outside."""

    rows_in: int
    used: int
    merged: int
    """Further rows of a collision already counted."""
    set_aside: int
    outside: int
    """Rows that the selection does not ask for."""

    def __str__(self) -> str:
        outside = f" + {self.outside:,} outside the selection" if self.outside else ""
        parts = f"{self.used:,} used + {self.merged:,} merged + {self.set_aside:,} set aside{outside}"
        return f"{self.rows_in:,} rows in = {parts}"


@dataclass(frozen=True)
class Records:
    """The collisions, and what a filtered frame cannot carry."""

    collisions: gpd.GeoDataFrame
    beyond: gpd.GeoDataFrame
    """Collisions outside the selected place but within `margin_m` of it, of the same years and kinds."""
    coverage: Coverage
    """Measured before the severity and casualty filters."""
    driver_homes: pd.DataFrame | None
    """With `homes`: each car driver in any collision of the selected years (collision_index, date, lsoa if known)."""
    set_aside: pd.DataFrame
    """file, row, reason."""
    account: Account
    tables: pd.DataFrame
    """Each table found: table, kind, rows, joined, and its `columns` by our names."""
    notes: Sequence[str]
    credits: Sequence[str]
    files: Sequence[Path]
    synthetic: bool


def read_collisions(sources: Source | Iterable[Source] = (), **options: Any) -> gpd.GeoDataFrame:
    """A row per collision, as points in metres. Takes the options of `read_records`, which also accounts for rows.

    >>> read_collisions("accidents.db", lsoa="E01000842:E01000974", years=2018)  # doctest: +SKIP
    """
    return read_records(sources, **options).collisions


def read_records(
    sources: Source | Iterable[Source] = (),
    *,
    lsoa: str | Path | Iterable[str] | None = None,
    authority: str | Iterable[str] | None = None,
    years: int | str | Iterable[int | str] | None = None,
    severity: str | Iterable[str] | None = None,
    casualty: str | Iterable[str] | None = None,
    within: str | Path | gpd.GeoDataFrame | gpd.GeoSeries | None = None,
    areas: str | Path | gpd.GeoDataFrame | None = None,
    lookup: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    margin_m: float = 0,
    homes: bool = False,
) -> Records:
    """Read files, folders or frames, or the downloaded store if there are none, and account for every row.

    `areas` gives an LSOA to collisions that lack one. It and ONS's `lookup` carry a selection across the 2021
    change of codes. `columns` maps our names to the file's where they are not recognised: {"easting": "X"}.
    """
    selection = Selection(lsoa, authority, years, severity, casualty, within)
    if date_order not in (None, "day-first", "month-first"):
        raise InputError(f"The date order cannot be {date_order!r}. Choose day-first or month-first.")
    sources = [sources] if isinstance(sources, str | Path | pd.DataFrame) else list(sources or ())
    layouts = find_layouts(sources, columns) if sources else open_store().layouts(selection.year_numbers)
    if areas is not None:
        areas = read_areas(areas) if isinstance(areas, str | Path) else clean_areas(areas)
    geography = _geography(selection, areas, lookup)
    fetched = fetch(layouts, selection, geography, margin_m=margin_m, date_order=date_order)
    rows = _with_faults(fetched, selection)
    sound, wanted = rows["fault"].isna(), _is_of_wanted_kind(rows, selection)
    used, faulty = rows[rows["here"] & sound & wanted], rows[rows["here"] & ~sound]
    set_aside = _set_aside(faulty, layouts)
    if used.empty:
        raise (
            _nothing_usable(set_aside, layouts, selection)
            if not (rows["here"] & sound).any()
            else InputError(
                f"No collisions match {selection}, though {int((rows['here'] & sound).sum()):,} are of other kinds. "
                "Widen --severity or --casualty."
            )
        )
    collisions = _finished(used, fetched.crs)
    if areas is not None:
        check_areas(areas, collisions)
    beyond = collisions[:0]
    if margin_m and len(others := rows[~rows["here"] & sound & wanted]):
        shapes = [
            points_of(rows[rows["here"] & sound], fetched.crs),
            selected_shapes(selection, geography, fetched.crs),
        ]
        near = is_near(
            points_of(others, fetched.crs), pd.concat([each for each in shapes if each is not None]), margin_m
        )
        beyond = _finished(others[near], fetched.crs, columns=collisions.columns)
    synthetic = "synthetic" in used and bool((used["synthetic"] == 1).any())
    official = fetched.crs == BNG and not synthetic and any(layout.is_stats19 for layout in layouts)
    return Records(
        collisions=collisions,
        beyond=beyond,
        coverage=_coverage(rows[rows["here"] & sound]),
        driver_homes=driver_homes(layouts, selection.year_numbers, date_order) if homes else None,
        set_aside=set_aside,
        account=_account(used, faulty, fetched, layouts),
        tables=_tables(layouts, fetched),
        notes=[
            *([remarks.set_aside_note(set_aside, len(used))] if len(set_aside) else []),
            *fetched.notes,
            *_identifier_notes(used),
            *remarks.gaps(collisions),
        ],
        credits=([DFT_CREDIT] if official else []) if sources else open_store().credits("collisions"),
        files=[*dict.fromkeys(layout.table.path for layout in layouts if layout.table.path), *selection.files],
        synthetic=synthetic,
    )


def _geography(selection: Selection, areas: gpd.GeoDataFrame | None, lookup: str | Path | None) -> Geography:
    boundaries = areas if areas is not None and are_lsoas(areas) else None
    if not selection.codes:
        return Geography(boundaries, None)
    store = open_store()
    for name in ("lsoa2011", "lsoa2021"):
        lacking = selection.codes - set(() if boundaries is None else boundaries["area"])
        if (stored := store.boundaries(name, lacking)) is not None and len(stored):
            boundaries = (
                stored if boundaries is None else pd.concat([boundaries.to_crs(BNG), stored], ignore_index=True)
            )
    return Geography(boundaries, load_lookup(lookup))


def _with_faults(fetched: Fetched, selection: Selection) -> pd.DataFrame:
    """A collision that a filter cannot judge is set aside, so that its years do not count as quiet ones."""
    rows = fetched.collisions
    fault = rows["fault"]
    if len(placed := rows[rows["here"] & fault.isna()]):
        fault = fault.fillna(stray_faults(placed, fetched.crs))
    filters = {
        "no date to match --year": ["year"] * bool(selection.year_numbers),
        "no severity to match --severity": ["severity"] * bool(selection.severities),
        "no casualty record to match --casualty": sorted(selection.road_users),
    }
    for reason, needed in filters.items():
        if needed:
            fault = fault.mask(fault.isna() & rows.reindex(columns=needed).isna().all(axis=1), reason)
    return rows.assign(fault=fault)


def _is_of_wanted_kind(rows: pd.DataFrame, selection: Selection) -> pd.Series:
    wanted = pd.Series(True, index=rows.index)
    if selection.severities and "severity" in rows:
        wanted &= rows["severity"].isin([SEVERITIES.index(each) for each in selection.severities])
    if selection.road_users:
        wanted &= rows.reindex(columns=sorted(selection.road_users)).eq(1).any(axis=1)
    return wanted


def _finished(rows: pd.DataFrame, crs: CRS, *, columns: Iterable[str] | None = None) -> gpd.GeoDataFrame:
    rows = rows.assign(collision_index=unique_identifiers(rows)).sort_values("collision_index", ignore_index=True)
    known = [name for name in rows if rows[name].notna().any()] if columns is None else list(columns)
    table = {
        name: pd.Categorical.from_codes(rows[name].fillna(-1).astype(int), LABELS[name])
        if name in LABELS
        else rows[name].astype(kind)
        for name, kind in _TYPES.items()
        if name in known
    }
    return gpd.GeoDataFrame(table, geometry=points_of(rows, crs))


def _coverage(rows: pd.DataFrame) -> Coverage:
    if rows["date"].notna().any():
        return Coverage.of(rows["date"])
    months = [f"{year:.0f}-{month}" for year in sorted(rows["year"].dropna().unique()) for month in range(1, 13)]
    return Coverage(pd.PeriodIndex(months, freq="M"))


def _set_aside(faulty: pd.DataFrame, layouts: Sequence[Layout]) -> pd.DataFrame:
    faulty = faulty.sort_values(["table", "row"], ignore_index=True)
    files = pd.array([layouts[number].table.name for number in faulty["table"]], "str")
    return pd.DataFrame({"file": files, "row": faulty["row"], "reason": faulty["fault"]})


def _account(used: pd.DataFrame, faulty: pd.DataFrame, fetched: Fetched, layouts: Sequence[Layout]) -> Account:
    rows_in = sum(total for number, total in fetched.totals.items() if layouts[number].kind == "collisions")
    selected = int(used["rows"].sum() + faulty["rows"].sum())
    return Account(rows_in, len(used), selected - len(used) - len(faulty), len(faulty), rows_in - selected)


def _tables(layouts: Sequence[Layout], fetched: Fetched) -> pd.DataFrame:
    found = [
        (layout.table.name, layout.kind, fetched.totals.get(number), fetched.joined.get(number), dict(layout.fields))
        for number, layout in enumerate(layouts)
    ]
    tables = pd.DataFrame(found, columns=["table", "kind", "rows", "joined", "columns"])
    return tables.astype({"rows": "Int64", "joined": "Int64"})


def _identifier_notes(used: pd.DataFrame) -> list[str]:
    names, notes = used["collision_index"], []
    if unnamed := int(names.isna().sum()):
        notes.append(
            f"{counted(unnamed, 'collision has', 'collisions have')} no identifier, or one that Excel has rounded, "
            "and took one made from date and position."
        )
    if len(shared := names[names.notna() & names.duplicated(keep=False)]):
        notes.append(
            f"{len(shared):,} collisions share an identifier ({listed(sorted(set(shared)), most=2)}) but differ in "
            "date or place, and were kept apart."
        )
    return notes


def _nothing_usable(set_aside: pd.DataFrame, layouts: Sequence[Layout], selection: Selection) -> InputError:
    if set_aside.empty or (selection.has_place and set_aside["reason"].str.contains("position").all()):
        return remarks.nothing_matches(layouts, selection)
    return InputError(
        f"No collision can be used. {remarks.set_aside_note(set_aside, 0)} Positions must be British National Grid "
        "metres or degrees (--column easting=X names their columns), and a filter needs the records that it tests."
    )
