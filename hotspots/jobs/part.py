"""What one analysis adds to a run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from hotspots.report.blocks import Section


@dataclass(frozen=True)
class Part:
    """A command publishes one part beside the reader's; `report` publishes them all together."""

    summary: Sequence[str] = ()
    """Lines for standard output."""
    sections: Sequence["Section"] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """By file stem. Each becomes a CSV and a sheet; a GeoDataFrame is also a layer of the GeoPackage."""
    streams: Mapping[str, Iterable[pd.DataFrame]] = field(default_factory=dict)
    """Tables too large to hold, by file stem, in chunks. Each becomes a CSV alone."""
    documents: Mapping[str, str] = field(default_factory=dict)
    """Text files by name, such as tariff.json."""
    attachments: Mapping[str, Path] = field(default_factory=dict)
    """Files to copy in, by their path within the run's folder."""
    choices: Mapping[str, Any] = field(default_factory=dict)
    """Each automatic choice and its reason, for run.json."""
    inputs: Sequence[Path] = ()
    """The files read, to be hashed and never overwritten."""
    notes: Sequence[str] = ()
    """On data quality and on what was left out. Shown on standard error and at the end of the page."""
    credits: Sequence[str] = ()
    synthetic: bool = False
