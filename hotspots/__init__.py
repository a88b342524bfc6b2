"""Collision hotspots, sites worth treating and territory-adjusted premiums."""

__version__ = "0.1.0"
