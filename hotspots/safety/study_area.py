"""Where an absence of collisions is a true zero, as tests and rankings that count empty places need to know."""

import geopandas as gpd
import numpy as np
import shapely

from hotspots.geometry import xy
from hotspots.ground import covered_ground

# A block that should hold this many collisions and has none is a park if others surround it, or else beyond the data.
_COLLISIONS_A_BLOCK = 16
_FEWEST_COLLISIONS = 5


def study_area(points: gpd.GeoSeries, *, margin_m: float) -> shapely.Geometry:
    """The collisions' outline with a margin, less the gaps between separate districts and the way to stray points."""
    outline = covered_ground(gpd.GeoDataFrame(geometry=points)).buffer(margin_m)
    block_m = np.sqrt(outline.area * _COLLISIONS_A_BLOCK / len(points))
    blocks, counts = np.unique(np.floor(xy(points) / block_m) @ [1, 1j], return_counts=True)
    x, y = blocks.real, blocks.imag
    patches = shapely.get_parts(shapely.coverage_union_all(shapely.box(x, y, x + 1, y + 1)))
    # The buffer joins blocks that meet only at a corner.
    patches = shapely.get_parts(shapely.union_all(shapely.buffer(patches, 0.01, join_style="mitre")))
    patches = shapely.polygons(shapely.get_exterior_ring(patches))
    patch, block = shapely.STRtree(shapely.points(x + 0.5, y + 0.5)).query(patches, predicate="contains")
    held = np.bincount(patch, counts[block])
    kept = shapely.union_all(patches[held >= min(_FEWEST_COLLISIONS, held.max())])
    return outline.intersection(shapely.transform(kept, lambda corners: corners * block_m).buffer(margin_m))
