"""The synthetic town's ground: streets, areas, postcodes and traffic."""

import itertools
import string

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from hotspots.geometry import BNG, xy

# Out in the North Sea, so that no street map puts an invented collision on a real road.
CENTRE = np.array([565_000.0, 455_000.0])

_BLOCK_M = 190
_COLUMNS, _ROWS = 19, 13
_NAMES = (
    "Alder Ash Aspen Beech Birch Cedar Cherry Elder Elm Hazel Holly Larch Laurel Lime Maple Oak Pine Rowan Willow Yew"
)
_ENDINGS = ("Street", "Lane", "Avenue", "Row")
_MAIN_ROADS = {
    ("row", 0): ("High Street", "A901"),
    ("column", 0): ("Station Road", "A902"),
    ("row", 7): ("North Road", "A903"),
    ("column", -9): ("Mill Road", "A904"),
    ("row", -6): ("Harbour Road", "B9011"),
    ("column", 6): ("Church Road", "B9012"),
    ("column", 13): ("Common Road", "B9013"),
}
_VEHICLES_A_DAY = {"primary": 22_000, "secondary": 9_000, "residential": 900}


def streets(random: np.random.Generator) -> gpd.GeoDataFrame:
    """A bent grid with OpenStreetMap's columns, a row per link, thinning towards the outskirts."""
    column, row = np.meshgrid(np.arange(-_COLUMNS, _COLUMNS + 1), np.arange(-_ROWS, _ROWS + 1), indexing="ij")
    bent = np.dstack([column + 1.3 * np.sin(row / 4) + 0.15 * row, row + 1.1 * np.sin(column / 5 + 1)])
    nodes = CENTRE + _BLOCK_M * (bent + random.normal(0, 0.1, bent.shape))
    outwards = np.hypot(column / _COLUMNS, row / _ROWS)
    side_names = (f"{name} {ending}" for ending in _ENDINGS for name in _NAMES.split())

    links = []
    for direction, lines, distances in (("column", nodes, outwards), ("row", nodes.swapaxes(0, 1), outwards.T)):
        for number, (line, distance) in enumerate(zip(lines, distances, strict=True), start=-(len(lines) // 2)):
            name, ref = _MAIN_ROADS.get((direction, number), (next(side_names), ""))
            highway = {"A": "primary", "B": "secondary", "": "residential"}[ref[:1]]
            for ends, out in zip(itertools.pairwise(line), distance, strict=False):
                if out < 1.02 and (ref or random.random() > 0.05 + 0.3 * out**3):
                    flow = _VEHICLES_A_DAY[highway] * (1.35 - 0.8 * out)
                    links.append((name, highway, ref or None, flow, shapely.LineString(ends)))
    return gpd.GeoDataFrame(links, columns=["name", "highway", "ref", "flow", "geometry"], crs=BNG)


def areas(random: np.random.Generator, roads: gpd.GeoDataFrame, *, count: int = 90) -> gpd.GeoDataFrame:
    """Areas of about 1,500 people. `risk` is the true relativity: highest in the centre and the east."""
    outline = shapely.convex_hull(roads.union_all()).buffer(80)
    spots = xy(roads.centroid)
    seeds = spots[[random.integers(len(spots))]]
    for _ in range(count - 1):
        options = spots[random.integers(len(spots), size=6)]
        seeds = np.vstack([seeds, options[np.linalg.norm(options[:, None] - seeds, axis=2).min(axis=1).argmax()]])
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seeds), extend_to=outline, ordered=True))
    central = np.exp(-((np.linalg.norm(seeds - CENTRE, axis=1) / 1_500) ** 2))
    eastern = np.exp(-((np.linalg.norm(seeds - CENTRE - [2_300, 600], axis=1) / 900) ** 2))
    population = random.normal(1_550, 180, count).round()
    risk = np.exp(0.6 * central + 0.5 * eastern)
    return gpd.GeoDataFrame(
        {
            "code": [f"E019{number:05d}" for number in range(1, count + 1)],
            "name": [f"Synthetic {number:03d}" for number in range(1, count + 1)],
            "population": population.astype(int),
            "cars": (population * (0.55 - 0.2 * central) * random.uniform(0.9, 1.1, count)).astype(int),
            "risk": risk / risk.mean(),
        },
        geometry=shapely.intersection(cells, outline),
        crs=BNG,
    )


def postcodes(areas: gpd.GeoDataFrame) -> pd.DataFrame:
    """One postcode an area, in the ONS directory's layout. No real postcode starts with Q."""
    letters = string.ascii_uppercase
    easting, northing = xy(areas.representative_point()).round().astype(int).T
    codes = [f"QQ1 {number % 10}{letters[number // 10]}A" for number in range(len(areas))]
    return pd.DataFrame({"pcds": codes, "east1m": easting, "north1m": northing, "lsoa21cd": areas["code"]})


def traffic(roads: gpd.GeoDataFrame, *, year: int) -> pd.DataFrame:
    """A count point on every fourth link of the main roads, in DfT's layout."""
    counted = roads[roads["ref"].notna()].iloc[::4]
    easting, northing = xy(counted.centroid).round().astype(int).T
    return pd.DataFrame(
        {
            "count_point_id": counted.index,
            "year": year,
            "road_name": counted["ref"],
            "easting": easting,
            "northing": northing,
            "all_motor_vehicles": counted["flow"].astype(int),
        }
    )
