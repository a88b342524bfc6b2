"""The speed of `hotspots cluster` and `hotspots segment`, and the quality that goes with it.

    python benchmarks/clustering.py [london] [search] [survey] [blobs] [million]

With no names, all are run. `search` needs the `bench` dependency group.
"""

import csv
import json
import sys
from pathlib import Path

from timing import DATA, SCRATCH, SHARED, compare, generated_collisions, hotspots, measure, python

LONDON = DATA / "folds/london/after.csv.gz"
SURVEY = DATA / "tables/airline_passenger_satisfaction.csv.gz"
PEERS = Path(__file__).resolve().with_name("clustering_peers.py")

# Arrays are handled in other processes, because a child's peak memory starts from its parent's.
EXACT_SILHOUETTES = """
import sys, pandas as pd
from sklearn.metrics import silhouette_score
rows, labels = (pd.read_csv(path, dtype={"collision_index": str}) for path in sys.argv[1:])
rows = rows.merge(labels, on="collision_index")
points = rows[["location_easting_osgr", "location_northing_osgr"]]
print({method: round(float(silhouette_score(points, rows[method])), 4) for method in ("gmm", "kmeans")})
"""
WRITE_BLOBS = """
import numpy as np, pandas as pd
random = np.random.default_rng(0)
points = random.normal(random.uniform(0, 20_000, (12, 2)).repeat(15_000, axis=0), 15)
pd.DataFrame(points, columns=["x", "y"]).assign(synthetic=True).to_csv("synthetic-blobs.csv", index=False)
"""


def london() -> None:
    ours = hotspots("cluster", LONDON, "--k", "6-19", "--metric", "silhouette", "--out", "cluster")
    _, plain = compare("cluster, London (target 15)", ours, python(SHARED / "tools/plain_workflow.py", LONDON))
    best = {method: json.loads(plain.output)[method]["silhouette"] for method in ("gmm", "kmeans")}
    exact = measure(python("-c", EXACT_SILHOUETTES, LONDON, "cluster/labels.csv")).output.strip()
    print(f"  Exact silhouettes (target: within 0.02): ours {exact}; baseline {best}")


def search() -> None:
    ours, peer = (json.loads(measure(python(PEERS, which, LONDON)).output) for which in ("ours", "peer"))
    ratio = peer["seconds"] / ours["seconds"]
    print(f"The search alone, London (target 2): {ratio:.2f} times as fast. Ours {ours}; peer {peer}")


def survey() -> None:
    ours = hotspots("segment", SURVEY, "--k", "1-49", "--fill", "Arrival Delay=Departure Delay", "--out", "segment")
    _, loop = compare("segment, airline survey (target 5)", ours, python(PEERS, "survey", SURVEY))
    theirs = json.loads(loop.output)
    excess = [float(row["inertia"]) / theirs[row["k"]] - 1 for row in _rows("segment/scores.csv")]
    print(f"  Inertia against the loop's, over k: {min(excess):+.1%} to {max(excess):+.1%}")


def blobs() -> None:
    measure(python("-c", WRITE_BLOBS))
    timing = measure(hotspots("segment", "synthetic-blobs.csv", "--method", "dbscan", "--out", "segment"))
    print(f"DBSCAN, 180,000 points in 12 blobs (target 2 GB): {len(_rows('segment/segments.csv'))} found in {timing}")


def million() -> None:
    small, large = (
        measure(hotspots("cluster", generated_collisions(rows), "--out", "cluster"), repeats=repeats)
        for rows, repeats in ((100_000, 2), (1_000_000, 1))
    )
    ratio = large.seconds / small.seconds
    print(f"cluster, a million (target 15, 2 GB): {ratio:.1f} times as long as 100,000. {large}; against {small}")


def _rows(name: str) -> list[dict[str, str]]:
    with (SCRATCH / name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (london, search, survey, blobs, million)}
    for name in sys.argv[1:] or benchmarks:
        benchmarks[name]()
