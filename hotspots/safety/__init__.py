"""Collision clusters, sites, forecasts, corridors and backtests."""
