"""Small synthetic tables in DfT's layout, for the reader's tests."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely


def _stats19(rows=40, year=2023, *, seed=0):
    """Collisions in a 2 km square, the western half in Camden and the eastern in Islington."""
    random = np.random.default_rng([seed, year])
    easting = 529_005 + 10 * random.permutation(200)[np.arange(rows) % 200]
    west = easting < 530_000
    days = pd.Timestamp(year, 1, 1) + pd.to_timedelta(np.arange(rows) * 364 // rows, unit="D")
    return pd.DataFrame(
        {
            "collision_index": [f"{year}01{seed}{row:06d}" for row in range(1, rows + 1)],
            "collision_year": year,
            "location_easting_osgr": easting,
            "location_northing_osgr": random.integers(183_001, 185_000, rows),
            "collision_severity": np.resize([3, 3, 2, 3, 1], rows),
            "date": days.strftime("%d/%m/%Y"),
            "time": [f"{hour:02d}:15" for hour in random.integers(0, 24, rows)],
            "local_authority_ons_district": np.where(west, "E09000007", "E09000019"),
            "light_conditions": np.resize([1, 4, -1], rows),
            "lsoa_of_accident_location": np.where(west, "E01000001", "E01000002"),
        }
    )


@pytest.fixture(scope="session")
def stats19():
    return _stats19


@pytest.fixture(scope="session")
def squares():
    """The two LSOAs of `stats19`."""
    shapes = [shapely.box(west, 183_000, west + 1_000, 185_000) for west in (529_000, 530_000)]
    return gpd.GeoDataFrame({"LSOA11CD": ["E01000001", "E01000002"]}, geometry=shapes, crs=27700)


@pytest.fixture
def write(tmp_path):
    """Save a frame as CSV, or text or bytes as they are, and give the path."""

    def write(content, name="table.csv", **options):
        path = tmp_path / name
        if isinstance(content, pd.DataFrame):
            content.to_csv(path, index=False, **options)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
