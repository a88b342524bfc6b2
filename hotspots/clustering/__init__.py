"""Parameter search, metrics and profiles, for any numeric matrix."""
