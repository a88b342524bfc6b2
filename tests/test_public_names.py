import re
import subprocess
import sys
from pathlib import Path

import hotspots as hs

PINNED = """
    Assumptions Chance Clusters Corridors Coverage Dislocation Evaluation InputError Patterns Records Segmentation
    Segments Tariff Territories add_exposure appraise backtest_sites build_tariff cluster_collisions compare_with_chance
    compare_with_rule evaluate_schemes explain_sites explore find_patterns name_places price_spark rank_corridors
    rank_sites rate_territories read_areas read_assumptions read_claims read_collisions read_drivers read_postcodes
    read_records read_roads read_schemes read_table read_tariff read_territories read_traffic read_treatments
    screen_sites segment segment_drivers sum_by_area write_demo
"""


def test_the_public_names_are_pinned_and_documented():
    assert hs.__all__ == PINNED.split()
    manual = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
    assert set(hs.__all__) <= set(re.findall(r"`(\w+)`", manual))
    assert all(getattr(hs, name).__doc__ for name in hs.__all__)


def test_the_import_and_help_load_no_heavy_library():
    script = """
import sys
from hotspots.cli import commands
commands(["--help"], standalone_mode=False)
sys.exit(" ".join({"numpy", "pandas", "folium"} & set(sys.modules)) or 0)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr == ""
