"""Hot and cold spots on areas or a grid, and how the hot ones have changed."""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy import sparse, special

from hotspots.clustering.profiles import discoveries
from hotspots.errors import InputError
from hotspots.geometry import in_metres, xy
from hotspots.ground import covered_ground, outline
from hotspots.safety.getis_ord import gi_star
from hotspots.words import counted, spans

SPOTS = ("hot", "cold", "neither", "no data")
TRENDS = ("new", "intensifying", "persistent", "fading", "unclear")

_CELLS_M = (100, 150, 200, 250, 300, 400, 500, 750, 1_000, 1_500, 2_000, 2_500, 5_000, 10_000, 25_000, 100_000)
_MOST_CELLS = 1_000_000
_FEWEST_AREAS = 10
# The outline of the collisions runs inside the true edge, and generalised boundaries leave slivers between areas.
_MARGIN_M, _SLIVER_M = 25.0, 1.0


@dataclass(frozen=True)
class Patterns:
    """Where collisions gather more, or less, than chance allows."""

    table: gpd.GeoDataFrame
    """A row an area or cell: `area, collisions, gi_star, p, spot, trend, earlier, later, with_neighbours`."""
    by_year: pd.DataFrame
    """Collisions by year (rows) in the areas of each trend, and in the whole `region`. Empty without trends."""
    periods: tuple[str, str] | None
    """The earlier and later years that were compared."""
    cell_m: float | None
    fdr: float
    notes: tuple[str, ...]


def find_patterns(
    collisions: gpd.GeoDataFrame,
    areas: gpd.GeoDataFrame | None = None,
    *,
    cell_m: float | None = None,
    fdr: float = 0.05,
) -> Patterns:
    """Gi* hot and cold spots among `areas`, or on a grid sized to the data, with trends where there are years.

    Of the areas marked, at most `fdr` are expected to be chance. An empty area counts as zero where the
    collisions cover its ground, and as "no data" where they do not. An island is its own neighbourhood.
    """
    if not 0 < fdr < 1:
        raise InputError(f"The false discovery rate must be between 0 and 1, not {fdr:g}. The usual value is 0.05.")
    if areas is not None and cell_m is not None:
        raise InputError("Patterns are found on areas or on a grid. Give the areas or a cell size, not both.")
    if collisions.empty:
        raise InputError("There are no collisions to find patterns in.")
    collisions = in_metres(collisions)
    ground = outline(xy(collisions)).buffer(_MARGIN_M)
    if areas is None:
        cell_m = _cell_size(cell_m, ground.area, len(collisions))
        table, home, neighbours = _grid(collisions, ground, cell_m)
    else:
        table, home, neighbours = _areas(collisions, in_metres(areas, like=collisions))
    counts = np.bincount(home[home >= 0], minlength=len(table))
    sizes = _covered_sizes(table.geometry.to_numpy(), ground, counts)
    covered = np.flatnonzero(sizes > 0)
    test = _Test(sizes[covered], neighbours[covered][:, covered], fdr)

    notes = []
    if outside := int((home < 0).sum()):
        notes.append(f"Patterns leave out {counted(outside, 'collision')} that no area contains.")
    if len(covered) < len(table):
        notes.append(f"Patterns leave out {counted(len(table) - len(covered), 'area')} beyond the data's ground.")
    found = test.spots(counts[covered]).assign(with_neighbours=test.neighbours @ counts[covered])
    yearly = _yearly(collisions, home, len(table)).iloc[covered]
    periods, by_year = None, pd.DataFrame()
    if len(covered) < _FEWEST_AREAS:
        notes.append(f"Gi* needs at least {_FEWEST_AREAS} areas or cells, and the collisions cover {len(covered)}.")
    elif yearly.shape[1] > 1 and not _same_ground_each_year(collisions):
        notes.append("Trends are left out, as the years cover different ground. Select a place that every year has.")
    elif yearly.shape[1] > 1:
        earlier, later = _halves(yearly)
        periods = spans(earlier.columns), spans(later.columns)
        found = found.join(test.trends(found.spot, earlier.to_numpy().sum(axis=1), later.to_numpy().sum(axis=1)))
        by_year = yearly.groupby(found.trend.array).sum().T.assign(region=yearly.sum())

    found = found.set_axis(covered).reindex(
        index=table.index, columns=["gi_star", "p", "spot", "trend", "earlier", "later", "with_neighbours"]
    )
    found = found.fillna({"spot": "no data"}).astype(
        {"trend": "str"} | dict.fromkeys(["earlier", "later", "with_neighbours"], "Int64")
    )
    table = table.assign(collisions=counts).join(found)
    # A national file of areas says nothing about the study region, so its far areas are not listed.
    table = table.iloc[covered] if 2 * len(covered) < len(table) or areas is None else table
    return Patterns(table.reset_index(drop=True), by_year, periods, cell_m, fdr, tuple(notes))


@dataclass(frozen=True)
class _Test:
    """The covered areas' sizes and neighbourhoods, to be asked about any counts."""

    sizes: np.ndarray
    neighbours: sparse.csr_array
    fdr: float

    def spots(self, counts: np.ndarray) -> pd.DataFrame:
        if len(counts) < _FEWEST_AREAS or not counts.any():
            return pd.DataFrame({"gi_star": np.nan, "p": np.nan, "spot": ["neither"] * len(counts)})
        found = gi_star(counts, self.sizes, self.neighbours)
        real = discoveries(found.p.where(found.stands_out, 1).to_numpy(), fdr=self.fdr)
        return found.assign(spot=np.select([~real, found.gi_star > 0], ["neither", "hot"], "cold"))

    def trends(self, spot: pd.Series, earlier: np.ndarray, later: np.ndarray) -> pd.DataFrame:
        """Each hot spot's kind, from whether its share of later collisions differs from the region's."""
        then, now = self.spots(earlier), self.spots(later)
        ever_hot = (spot == "hot") | (then.spot == "hot") | (now.spot == "hot")
        was_hot, is_hot = ((half.gi_star > 0) & (half.p <= self.fdr) for half in (then, now))

        total, late = self.neighbours @ (earlier + later), self.neighbours @ later
        share = later.sum() / (earlier + later).sum()
        p = 2 * np.minimum(special.bdtrc(late - 1, total, share), special.bdtr(late, total, share))
        # Chosen by totals alone: choosing the spots hot in one half would choose the changes that are luck.
        busy = (spot == "hot").to_numpy() | (total / self.neighbours.sum(axis=1) > (earlier + later).mean())
        changed = np.zeros(len(p), bool)
        changed[busy] = discoveries(p[busy], fdr=self.fdr)
        rose, fell = changed & (late > total * share), changed & (late < total * share)

        kinds = {
            "new": rose & is_hot & ~was_hot,
            "intensifying": rose & is_hot,
            "fading": fell & was_hot,
            "persistent": (spot == "hot") & was_hot & is_hot,
            "unclear": spot == "hot",
        }
        trend = pd.Series(np.select(list(kinds.values()), list(kinds), "")).where(ever_hot).replace("", None)
        return pd.DataFrame({"trend": trend, "earlier": earlier, "later": later})


def _same_ground_each_year(collisions: gpd.GeoDataFrame) -> bool:
    return shapely.contains_xy(covered_ground(collisions).buffer(_MARGIN_M), *xy(collisions).T).mean() > 0.8


def _yearly(collisions: gpd.GeoDataFrame, home: np.ndarray, areas: int) -> pd.DataFrame:
    """Collisions by area (rows) and year (columns)."""
    years = collisions["date"].dt.year if "date" in collisions else collisions.get("year", pd.Series(dtype=float))
    column, labels = pd.factorize(years.reindex(collisions.index) if years.empty else years, sort=True)
    known = (home >= 0) & (column >= 0)
    counts = np.bincount(home[known] * len(labels) + column[known], minlength=areas * len(labels))
    return pd.DataFrame(counts.reshape(areas, len(labels)), columns=labels.astype(int)).loc[:, lambda y: y.any()]


def _halves(yearly: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The earlier and later years, split where the two hold most nearly equal numbers of collisions."""
    running = yearly.sum().cumsum().to_numpy()
    split = np.abs(running[:-1] - running[-1] / 2).argmin() + 1
    return yearly.iloc[:, :split], yearly.iloc[:, split:]


def _cell_size(asked_m: float | None, ground_m2: float, collisions: int) -> float:
    if asked_m is None:
        # Fine enough to part one junction from the next in a town, and few enough to map for a country.
        cells = min(collisions, np.clip(collisions / 8, 3_000, 20_000))
        return next((size for size in _CELLS_M if ground_m2 / size**2 <= cells), _CELLS_M[-1])
    least_m = max(10, np.ceil(np.sqrt(ground_m2 / _MOST_CELLS)))
    if not least_m <= asked_m < np.inf:
        raise InputError(
            f"Cells of {asked_m:g} m cannot be used: a cell is at least 10 m, and a grid at most "
            f"{_MOST_CELLS:,} cells. On this ground, use {least_m:,.0f} m or more."
        )
    return asked_m


def _grid(
    collisions: gpd.GeoDataFrame, ground: shapely.Geometry, cell_m: float
) -> tuple[gpd.GeoDataFrame, np.ndarray, sparse.csr_array]:
    """The cells on the ground or with a collision, each collision's cell, and the cells' neighbourhoods."""
    occupied = np.floor(xy(collisions) / cell_m) @ [1, 1j]
    cells = [occupied]
    for region in shapely.get_parts(ground):
        west, south, east, north = np.floor(np.array(region.bounds) / cell_m)
        box = np.add.outer(np.arange(west, east + 1), 1j * np.arange(south, north + 1)).ravel()
        cells.append(box[shapely.contains_xy(region, (box.real + 0.5) * cell_m, (box.imag + 0.5) * cell_m)])
    keys = np.unique(np.concatenate(cells))

    around = np.add.outer(keys, np.add.outer([-1, 0, 1], [-1j, 0, 1j]).ravel())
    other = np.searchsorted(keys, around).clip(max=len(keys) - 1)
    one, side = np.nonzero(keys[other] == around)
    x, y = keys.real * cell_m, keys.imag * cell_m
    table = gpd.GeoDataFrame(
        {"area": [f"E{east:.0f}N{north:.0f}" for east, north in zip(x, y, strict=True)]},
        geometry=shapely.box(x, y, x + cell_m, y + cell_m),
        crs=collisions.crs,
    )
    return table, np.searchsorted(keys, occupied), _adjacency(one, other[one, side], len(keys))


def _areas(
    collisions: gpd.GeoDataFrame, areas: gpd.GeoDataFrame
) -> tuple[gpd.GeoDataFrame, np.ndarray, sparse.csr_array]:
    """The areas in order of code, each collision's area or -1, and the areas' neighbourhoods."""
    if "area" not in areas:
        raise InputError("The areas need a column of codes named 'area'. read_areas makes one.")
    table = areas.filter(["area", "name", areas.geometry.name]).sort_values("area", ignore_index=True)
    home = np.full(len(collisions), -1)
    area, point = collisions.sindex.query(table.geometry, predicate="intersects", sort=True)
    home[point] = area
    if "lsoa" in collisions and table["area"].is_unique:
        # Boundaries follow main roads, so a generalised one puts many collisions on the wrong side.
        recorded = pd.Index(table["area"]).get_indexer(collisions["lsoa"])
        home = np.where(recorded >= 0, recorded, home)
    if (home < 0).all():
        raise InputError(f"None of the {len(home):,} collisions is in these areas. Use areas of the same place.")

    near = np.flatnonzero(table.intersects(shapely.box(*collisions.total_bounds)) | table.index.isin(home))
    shapes = table.geometry.iloc[near]
    one, other = near[shapes.sindex.query(shapes, predicate="dwithin", distance=_SLIVER_M)]
    return table, home, _adjacency(one, other, len(table))


def _adjacency(one: np.ndarray, other: np.ndarray, areas: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(one), int), (one, other)), shape=(areas, areas))


def _covered_sizes(shapes: np.ndarray, ground: shapely.Geometry, counts: np.ndarray) -> np.ndarray:
    """The square metres of each area in which collisions were recorded: 0 for one beyond the data."""
    shapely.prepare(ground)
    whole = shapely.area(shapes)
    sizes = np.where(shapely.intersects(ground, shapes), whole, 0)
    on_edge = (sizes > 0) & ~shapely.contains(ground, shapes)
    sizes[on_edge] = shapely.area(shapely.intersection(shapely.make_valid(shapes[on_edge]), ground))
    return np.where((sizes == 0) & (counts > 0), whole, sizes)
