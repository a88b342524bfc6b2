"""The clean collision table that every layer shares.

It is a GeoDataFrame of points in metres, a row per collision. Only the geometry is required: a column
that the source lacks is absent, and an unknown value is missing, never a code or a zero.

| Column | Type |
| --- | --- |
| `collision_index` | text, unique |
| `date` | datetime64, midnight |
| `year`, `hour`, `speed_limit` (mph), `vehicles`, `casualties` | nullable integer |
| `road_number`, `second_road_number` | nullable integer |
| `synthetic` | true, on generated data alone |
| `easting`, `northing` | float, equal to the geometry |
| `lsoa`, `authority` | text, as recorded |
| `adjusted_serious` | float: DfT's probability that the collision was serious |
| the keys of `LABELS` | categorical |
| `ROAD_USERS` (was one hurt?) and `MOVEMENTS` (did any vehicle do it?) | nullable boolean |
"""

import pandas as pd

SEVERITIES = ("fatal", "serious", "slight")
ROAD_CLASSES = ("motorway", "A", "B", "C", "unclassified")

LABELS = {
    "severity": SEVERITIES,
    "road_class": ROAD_CLASSES,
    "second_road_class": (*ROAD_CLASSES, "none"),
    "road_type": ("roundabout", "one way", "dual carriageway", "single carriageway", "slip road"),
    "junction": ("none", "roundabout", "T or staggered", "crossroads", "slip road", "multiple", "private", "other"),
    "junction_control": ("none", "signals", "stop sign", "give way", "authorised person"),
    "light": ("daylight", "dark"),
    "weather": ("fine", "rain", "snow", "fog", "high wind", "other"),
    "surface": ("dry", "wet", "snow or ice", "flood", "other"),
    "setting": ("urban", "rural"),
}

ROAD_USERS = ("pedestrian", "cyclist", "motorcyclist", "child")
MOVEMENTS = ("turning_right", "turning_left", "overtaking", "skidding")


def is_synthetic(table: object) -> bool:
    """Whether a table of any kind says that it is generated, by a true `synthetic` column as the demo's have."""
    if not isinstance(table, pd.DataFrame) or "synthetic" not in table:
        return False
    return any(str(value).lower() in ("true", "1", "1.0") for value in table["synthetic"].unique())
