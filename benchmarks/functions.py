"""Every public function on one folder of inputs. The Spark functions are left to their tests."""

import sys
import tempfile
import time
from pathlib import Path

from timing import DATA

import hotspots as hs


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    print(f"  {function.__name__:<22}{time.perf_counter() - start:7.2f} s")
    return result


def main(folder: Path) -> None:
    timed(hs.read_records, folder / "collisions.csv")
    collisions = timed(hs.read_collisions, folder / "collisions.csv")
    clusters = timed(hs.cluster_collisions, collisions)
    timed(hs.explore, clusters)
    timed(hs.rank_sites, collisions)
    screening = timed(hs.screen_sites, collisions)
    timed(hs.explain_sites, screening, timed(hs.read_treatments))
    timed(hs.appraise, screening.sites, scheme_cost=150_000, budget=1_000_000)
    timed(hs.compare_with_rule, screening, "20 in 3 years")
    timed(hs.backtest_sites, collisions, methods=[])
    timed(hs.find_patterns, collisions)
    timed(hs.evaluate_schemes, collisions, timed(hs.read_schemes, folder / "schemes.csv"))
    if (folder / "roads.gpkg").exists():
        roads = timed(hs.read_roads, folder / "roads.gpkg")
        timed(hs.name_places, screening.sites, roads)
        timed(hs.rank_corridors, collisions, roads)
        timed(hs.compare_with_chance, clusters, roads)

    areas = timed(hs.read_areas, folder / "areas.parquet")
    timed(hs.rate_territories, collisions, areas)
    territories = timed(hs.rate_territories, areas=areas, claims=timed(hs.read_claims, folder / "claims.csv"))
    timed(hs.segment, timed(hs.read_table, folder / "drivers.csv"))
    drivers = timed(hs.read_drivers, folder / "drivers.csv")
    tariff = timed(hs.build_tariff, timed(hs.segment_drivers, drivers), territories)
    timed(tariff.price, drivers)

    timed(hs.read_assumptions)
    timed(hs.read_postcodes, DATA / "postcodes/codepoint_open_ls.csv")
    timed(hs.read_traffic, DATA / "roads/dft_aadf_local_authority_id_63.csv")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "tariff.json").write_text(tariff.to_json(), encoding="utf-8")
        timed(hs.read_tariff, Path(scratch, "tariff.json"))
        territories.areas[["area", "factor"]].to_csv(Path(scratch, "territories.csv"), index=False)
        timed(hs.read_territories, Path(scratch, "territories.csv"))
        timed(hs.write_demo, scratch)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
