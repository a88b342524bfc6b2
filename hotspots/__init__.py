"""Collision hotspots, sites worth treating and territory-adjusted premiums.

Each name loads its module on first use, so that `import hotspots` costs nothing.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

_NAMES = {
    "errors": ("InputError",),
    "coverage": ("Coverage",),
    "assumptions": ("Assumptions",),
    "sources.tables": ("read_table",),
    "sources.collisions": ("Records", "read_collisions", "read_records"),
    "sources.areas": ("read_areas",),
    "sources.exposure": ("add_exposure",),
    "sources.roads": ("read_roads",),
    "sources.traffic": ("read_traffic",),
    "sources.schemes": ("read_schemes",),
    "sources.treatments": ("read_treatments",),
    "sources.claims": ("read_claims",),
    "sources.drivers": ("read_drivers",),
    "sources.postcodes": ("read_postcodes",),
    "sources.tariffs": ("read_tariff", "read_territories"),
    "sources.assumptions": ("read_assumptions",),
    "sources.demo": ("write_demo",),
    "clustering.segments": ("Segments", "segment"),
    "clustering.segmentation": ("Segmentation",),
    "safety.clusters": ("Clusters", "cluster_collisions"),
    "safety.sites": ("rank_sites", "screen_sites"),
    "safety.site_factors": ("explain_sites",),
    "safety.appraisal": ("appraise",),
    "safety.rules": ("compare_with_rule",),
    "safety.backtest": ("backtest_sites",),
    "safety.roads": ("name_places",),
    "safety.corridors": ("Corridors", "rank_corridors"),
    "safety.patterns": ("Patterns", "find_patterns"),
    "safety.chance": ("Chance", "compare_with_chance"),
    "safety.evaluation": ("Evaluation", "evaluate_schemes"),
    "pricing.territories": ("Territories", "rate_territories"),
    "pricing.drivers": ("segment_drivers",),
    "pricing.building": ("build_tariff",),
    "pricing.tariff": ("Tariff",),
    "pricing.dislocation": ("Dislocation",),
    "pricing.spark": ("price_spark", "sum_by_area"),
    "report.explore": ("explore",),
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'hotspots' has no attribute {name!r}")
    return getattr(importlib.import_module(f"hotspots.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
