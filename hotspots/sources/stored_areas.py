"""The areas to use when none are given: the store's LSOAs for the selected place, with their cars and population."""

import geopandas as gpd
import pandas as pd

from hotspots.sources.areas import locate
from hotspots.sources.choosing import is_near
from hotspots.sources.codebook import authority_key
from hotspots.sources.exposure import join_exposure
from hotspots.sources.selection import Selection
from hotspots.sources.store import Store


def stored_areas(store: Store, selection: Selection, collisions: gpd.GeoDataFrame) -> gpd.GeoDataFrame | None:
    """2021 LSOAs, unless the selection names 2011 ones. None where the store has none, as for Scotland."""
    lookup = store.table("lookup")
    codes = selection.codes or (
        _of_authorities(store, lookup, selection, collisions) if selection.authorities else None
    )
    sets = [store.boundaries(name, codes) for name in ("lsoa2021", "lsoa2011") if name == "lsoa2021" or selection.codes]
    areas = max((each for each in sets if each is not None), key=len, default=None)
    if areas is not None and selection.outline is not None:
        areas = areas[is_near(areas.representative_point(), selection.outline.geometry.to_crs(areas.crs), 0)]
    if areas is None or areas.empty:
        return None
    for amount in ("cars", "population"):
        if (table := store.table(amount)) is not None:
            areas = join_exposure(areas, table, lookup, source=f"The store's table of {amount}").areas
    return areas.sort_values("area", ignore_index=True)


def _of_authorities(
    store: Store, lookup: pd.DataFrame | None, selection: Selection, collisions: gpd.GeoDataFrame
) -> set[str]:
    if lookup is None or "authority" not in lookup:
        areas = store.boundaries("lsoa2021")
        return set() if areas is None else set(locate(collisions.geometry, areas).dropna())
    # A county is a highway authority, which the lookup does not list: its districts are those of its collisions.
    shares = collisions["authority"].value_counts(normalize=True)
    keys = selection.authorities | {authority_key(name) for name in shares.index[shares > 0.01]}
    districts = [code for code in lookup["authority"].dropna().unique() if authority_key(code) in keys]
    if not districts and "lsoa" in collisions:
        # The authority has been abolished or renamed since, so take its successor.
        held = lookup["authority"][
            lookup["lsoa11"].isin(collisions["lsoa"]) | lookup["lsoa21"].isin(collisions["lsoa"])
        ]
        districts = list(held.mode())
    return set(lookup["lsoa21"][lookup["authority"].isin(districts)])
