"""The ground that a source covers, so that the edge of the data is not read as safe roads."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from hotspots.geometry import xy

# Collisions further apart than this belong to separate regions, such as two cities in one file.
_REGION_GAP_M = 30_000


def covered_ground(collisions: gpd.GeoDataFrame) -> shapely.Geometry:
    """The outline within which the collisions were recorded in every one of their years.

    No file states its own boundary, so this is judged from the points: a concave hull of each year's
    regions, intersected. It runs a little inside the true boundary where collisions are sparse.
    """
    points = xy(collisions)
    years = collisions["year"].to_numpy(float, na_value=np.nan) if "year" in collisions else np.zeros(len(points))
    rows = pd.Series(years).value_counts()
    # A year with a handful of rows traces no outline, and says nothing about where recording stopped.
    telling = rows.index[rows >= 100]
    if len(telling) < 2:
        return _outline(points)
    whole = _outline(points)
    outlines = [_outline(points[years == year]) for year in telling]
    # One year's outline is ragged by chance. Only a year that lacks a real part of the ground trims it.
    return shapely.intersection_all([whole, *(each for each in outlines if each.area < 0.7 * whole.area)])


def _outline(points: np.ndarray) -> shapely.Geometry:
    cells, cell_of = np.unique(np.floor(points / _REGION_GAP_M) @ [1, 1j], return_inverse=True)
    corner = np.column_stack([cells.real, cells.imag])
    regions = shapely.get_parts(shapely.union_all(shapely.box(*(corner - 0.01).T, *(corner + 1.01).T)))
    hulls = []
    for region in regions:
        inside = points[shapely.contains_xy(region, *(corner + 0.5).T)[cell_of]]
        hulls.append(shapely.concave_hull(shapely.multipoints(_rim(inside)), ratio=0.15))
    return shapely.union_all(hulls)


def _rim(points: np.ndarray) -> np.ndarray:
    """The outermost points of each cell of a coarse grid: the same hull, from far fewer points."""
    cell = np.floor(points / max(np.ptp(points, axis=0).max() / 40, 1)) @ [1, 100]
    grouped = pd.DataFrame(points).groupby(cell)
    return points[np.unique([grouped.idxmin(), grouped.idxmax()])]
