"""Maps, charts, the page and exports."""
