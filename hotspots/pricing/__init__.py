"""Driver risk, territories, the tariff and its validation."""
