"""Parquet, of which only the row groups that hold wanted rows are read in full."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from hotspots.errors import InputError
from hotspots.sources.scan import EVERY_ROW, ROW, Query, Table, batch_of, passing, tested_columns
from hotspots.sources.values import text_array

_BATCH_ROWS = 250_000


@dataclass
class ParquetTable(Table):
    """One file, or several read as one. A column that a file lacks is blank there."""

    files: Sequence[Path | pa.Buffer]

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        row = 1
        for file in self._opened():
            with _reading(self.name):
                for cells in file.iter_batches(_BATCH_ROWS, columns=list(columns)):
                    yield _as_batch(pa.table(cells), columns, row)
                    row += len(cells)

    def matches(self, columns: Sequence[str], query: Query) -> Iterator[tuple[pa.Table, int]]:
        if query == EVERY_ROW:
            yield from super().matches(columns, query)
            return
        row, tested = 1, tested_columns(query)
        for file in self._opened():
            for group in range(file.num_row_groups):
                with _reading(self.name):
                    keys = _as_batch(file.read_row_group(group, tested), tested, row)
                    wanted = passing(keys, query)
                    cells = file.read_row_group(group, columns).take(wanted) if len(wanted) else pa.table({})
                numbers = keys[ROW].take(wanted)
                yield _as_batch(cells, columns, row).set_column(len(columns), ROW, numbers), len(keys)
                row += len(keys)

    def _opened(self) -> Iterator[pq.ParquetFile]:
        for source in self.files:
            with _reading(self.name), pq.ParquetFile(source) as file:
                yield file


def open_parquet(name: str, path: Path, files: Sequence[Path | pa.Buffer]) -> ParquetTable:
    """The files as one table."""
    with _reading(name):
        columns = dict.fromkeys(column for file in files for column in pq.read_schema(file).names)
    return ParquetTable(name, path, [column for column in columns if column != "__index_level_0__"], files)


def is_geoparquet(path: Path) -> bool:
    """Whether a Parquet file declares a geometry."""
    with _reading(path.name):
        return b"geo" in (pq.read_schema(path).metadata or {})


def _as_batch(cells: pa.Table, columns: Sequence[str], first_row: int) -> pa.Table:
    present = set(cells.column_names)
    texts = {name: text_array(cells[name]) if name in present else pa.nulls(len(cells), "string") for name in columns}
    return batch_of(texts, first_row, len(cells))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet ({error}). Fetch or export it again.") from error
