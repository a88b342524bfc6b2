"""One authority from a file the size of DfT's largest, against pandas.read_csv and a filter.

    python benchmarks/reading.py [ROWS]

The file is synthetic: real collisions of 2015 and 2017, repeated over 45 years in DfT's current 44 columns.
Targets at 9 million rows: 5 times as fast from the CSV and 20 times from the store, in under 1 GB.
"""

import os
import shutil
import sys
from pathlib import Path

from timing import DATA, SCRATCH, hotspots, measure, python

AUTHORITY, CODE = "Camden", "E09000007"
YEARS = range(1980, 2025)


def generate(rows: int, path: Path) -> None:
    import numpy as np
    import pandas as pd

    header = pd.read_csv(DATA / "collisions/west-yorkshire-2024/accidents.csv", nrows=0).columns
    real = pd.concat(pd.read_csv(file, dtype=str) for file in sorted(DATA.glob("collisions/gb-*/*Accidents*.zip")))
    real.columns = (
        real.columns.str.lower().str.replace(r"[()]", "", regex=True).str.replace("accident_s", "collision_s")
    )
    real.columns = real.columns.str.replace("1st", "first").str.replace("2nd", "second")
    real["local_authority_ons_district"] = real["local_authority_highway_current"] = real["local_authority_highway"]
    real = real.reindex(columns=header, fill_value="-1")
    draft = path.with_suffix(".part")
    with draft.open("w", newline="") as file:
        for year, part in zip(YEARS, np.array_split(np.arange(rows), len(YEARS)), strict=True):
            copy = real.sample(len(part), replace=len(part) > len(real), random_state=year)
            copy["collision_ref_no"] = [f"S{row:08d}" for row in part]
            copy["collision_index"], copy["collision_year"] = str(year) + copy["collision_ref_no"], year
            copy["date"] = copy["date"].str[:6] + str(year)
            copy.to_csv(file, index=False, header=year == YEARS[0])
    draft.replace(path)


def main(rows: int) -> None:
    path = SCRATCH / f"synthetic-dft-{rows}.csv"
    if not path.exists():
        measure(python(Path(__file__).resolve(), rows, path))
    store = SCRATCH / "synthetic-store"
    shutil.rmtree(store, ignore_errors=True)
    os.environ["HOTSPOTS_STORE"] = str(store)
    print(f"{rows:,} synthetic rows, {path.stat().st_size / 1e9:.2f} GB")
    filtering = (
        f"import pandas; t = pandas.read_csv({str(path)!r}); print(len(t[t.local_authority_highway == {CODE!r}]))"
    )
    baseline = measure(python("-c", filtering))
    print(f"pandas.read_csv and a filter: {baseline}, {int(baseline.output):,} rows")
    print(f"Importing into the store: {measure(hotspots('download', '--import', path))}")
    for name, sources in (("CSV", [path]), ("store", [])):
        ours = measure(hotspots("read", *sources, "--authority", AUTHORITY), repeats=2)
        account = next(line for line in ours.output.splitlines() if " rows in = " in line)
        print(f"From the {name}: {baseline.seconds / ours.seconds:.1f} times as fast. {ours}. {account}")


if __name__ == "__main__":
    if len(sys.argv) > 2:
        generate(int(sys.argv[1]), Path(sys.argv[2]))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 9_000_000)
