"""A run's parts written out: tables, workbook, GeoPackage, page and record."""

import json
import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hotspots import __version__
from hotspots.jobs.folder import RECORD, files_in, replacing_run, sha256
from hotspots.jobs.part import Part
from hotspots.report.exports import write_csv, write_geopackage, write_workbook

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    command: str
    line: str
    selection: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0


def publish(parts: Sequence[Part], out: Path, request: Request) -> None:
    """Replace the run in `out` with this one."""
    from hotspots.report.page import render_page

    log.info("Writing the report and tables")
    inputs = list(dict.fromkeys(path for part in parts for path in part.inputs))
    tables = {name: table for part in parts for name, table in part.tables.items()}
    streams = {name: chunks for part in parts for name, chunks in part.streams.items()}
    choices = {name: choice for part in parts for name, choice in part.choices.items()}
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    credits = list(dict.fromkeys(credit for part in parts for credit in part.credits))
    synthetic = any(part.synthetic for part in parts)
    # A document that was edited in place and passed back in is the user's own now.
    theirs = {path.resolve() for path in inputs}
    documents = {
        name: text for part in parts for name, text in part.documents.items() if (out / name).resolve() not in theirs
    }

    with replacing_run(out, command=request.command, inputs=inputs) as folder:
        for name, chunks in {**streams, **{name: [table] for name, table in tables.items()}}.items():
            write_csv(chunks, folder / f"{name}.csv")
        for name, text in documents.items():
            (folder / name).write_text(text, encoding="utf-8")
        for name, path in (item for part in parts for item in part.attachments.items()):
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(path, folder / name)
        about = [request.line, *(["Synthetic data: no real place or person."] if synthetic else []), *credits]
        write_workbook(tables, folder / "results.xlsx", elsewhere=list(streams), about=about)
        write_geopackage(tables, folder / "results.gpkg")
        page = render_page(
            [section for part in parts for section in part.sections],
            title=_TITLES[request.command],
            command=request.line,
            notes=notes,
            credits=credits,
            choices=choices,
            synthetic=synthetic,
        )
        (folder / "report.html").write_text(page, encoding="utf-8")
        record = {
            "version": __version__,
            "command": request.command,
            "command_line": request.line,
            "synthetic": synthetic,
            "inputs": [{"name": path.name, "sha256": sha256(path)} for path in inputs if path.is_file()],
            "selection": request.selection,
            "seed": request.seed,
            "choices": choices,
            "notes": notes,
            "files": [*files_in(folder), RECORD],
            "documents": {name: sha256(folder / name) for name in documents},
        }
        (folder / RECORD).write_text(json.dumps(record, indent=2, default=_plain) + "\n", encoding="utf-8")


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


_TITLES = {
    "demo": "Road collisions and motor risk in a synthetic town",
    "report": "Where road collisions concentrate",
    "cluster": "Collision hotspots and zones",
    "segment": "Segments",
    "sites": "Sites to treat",
    "backtest": "How well the list foretold later collisions",
    "corridors": "Routes to treat",
    "patterns": "Hot and cold spots",
    "evaluate": "Did the works help?",
    "territories": "Territory risk",
    "tariff": "Motor tariff",
    "price": "Premiums",
}
