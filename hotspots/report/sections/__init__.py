"""One module a feature, each turning its result into a `Section` of blocks."""
