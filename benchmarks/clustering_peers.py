"""What benchmarks/clustering.py times us against, each as its own process.

clustering_peers.py peer|ours COLLISIONS_CSV     the search alone, warmed up; prints JSON
clustering_peers.py survey TABLE                 a scikit-learn loop over k
"""

import json
import sys
import time

import numpy as np
import pandas as pd

KS = range(6, 20)
SILHOUETTE_ROWS = 2_500


def peer_search(points: np.ndarray) -> dict[str, np.ndarray]:
    """The fastest libraries on the same candidates, with our own sample sizes and number of starts.

    It is spared DBCV, which no fast library has, and stability.
    """
    import faiss
    from fast_hdbscan import fast_hdbscan
    from sklearn.cluster import DBSCAN
    from sklearn.metrics import davies_bouldin_score, silhouette_score
    from sklearn.mixture import GaussianMixture

    def score(labels: np.ndarray) -> tuple[float, float]:
        kept = labels >= 0
        silhouette = silhouette_score(points[kept], labels[kept], sample_size=SILHOUETTE_ROWS, random_state=0)
        return silhouette, -davies_bouldin_score(points[kept], labels[kept])

    points = np.ascontiguousarray(points - points.mean(axis=0), dtype=np.float32)
    sample = np.random.default_rng(0).permutation(points)[:2_000]
    candidates: dict[str, list[np.ndarray]] = {"kmeans": [], "gmm": []}
    for k in KS:
        kmeans = faiss.Kmeans(2, k, niter=20, nredo=4, seed=0)
        kmeans.train(points)
        candidates["kmeans"].append(kmeans.assign(points)[1])
        candidates["gmm"].append(GaussianMixture(k, random_state=0).fit(sample).predict(points))
    candidates["dbscan"] = [
        DBSCAN(eps, min_samples=n).fit_predict(points) for eps in (25, 50, 75, 100) for n in (5, 10)
    ]
    candidates["hdbscan"] = [fast_hdbscan(points, min_samples=n, min_cluster_size=n)[0] for n in (5, 10)]
    return {method: max(tried, key=score) for method, tried in candidates.items()}


def our_search(points: np.ndarray) -> dict[str, np.ndarray]:
    import geopandas as gpd

    import hotspots as hs

    collisions = gpd.GeoDataFrame(geometry=gpd.points_from_xy(*points.T), crs=27700)
    clusters = hs.cluster_collisions(collisions, k=KS, metric="silhouette", explain=False)
    return {method: found.labels for method, found in clusters.searches.items()}


def time_search(which: str, path: str) -> None:
    """The first run pays for imports and compiling, and the best of three more is reported."""
    from sklearn.metrics import silhouette_score

    search = {"peer": peer_search, "ours": our_search}[which]
    points = pd.read_csv(path)[["location_easting_osgr", "location_northing_osgr"]].to_numpy(float)
    labels, runs = search(points), []
    for _ in range(3):
        start, cpu_start = time.perf_counter(), time.process_time()
        search(points)
        runs.append({"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu_start})
    exact = {method: silhouette_score(points, labels[method]) for method in ("gmm", "kmeans")}
    print(
        json.dumps(
            {
                name: round(float(value), 3)
                for name, value in (min(runs, key=lambda run: run["seconds"]) | exact).items()
            }
        )
    )


def survey_loop(path: str) -> None:
    """Prints the inertia at each k."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score
    from sklearn.preprocessing import StandardScaler

    table = pd.read_csv(path).drop(columns="ID").select_dtypes("number")
    points = StandardScaler().fit_transform(table.fillna({"Arrival Delay": table["Departure Delay"]}))
    inertia = {}
    for k in range(1, 50):
        fitted = KMeans(k, random_state=0).fit(points)
        inertia[k] = fitted.inertia_
        if k > 1:
            silhouette_score(points, fitted.labels_, sample_size=SILHOUETTE_ROWS, random_state=0)
    print(json.dumps(inertia))


if __name__ == "__main__":
    if sys.argv[1] == "survey":
        survey_loop(sys.argv[2])
    else:
        time_search(sys.argv[1], sys.argv[2])
