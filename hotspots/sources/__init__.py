"""Files, databases and downloads to clean tables."""
