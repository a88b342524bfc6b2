"""Parquet, of which only the row groups that hold wanted rows are read in full."""

import bisect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hotspots.errors import InputError
from hotspots.sources.scan import EVERY_ROW, ROW, OneOf, Query, Table, Test, batch_of, passing, tested_columns
from hotspots.sources.values import text_array

_BATCH_ROWS = 250_000
_CODED_TEXT = pa.dictionary(pa.int32(), pa.string())


@dataclass
class ParquetTable(Table):
    """One file, or several read as one. A column that a file lacks is blank there."""

    files: Sequence[Path | pa.Buffer]

    def batches(self, columns: Sequence[str]) -> Iterator[pa.Table]:
        row = 1
        for source in self.files:
            with _reading(self.name), pq.ParquetFile(source) as file:
                for cells in file.iter_batches(_BATCH_ROWS, columns=list(columns)):
                    yield _as_batch(pa.table(cells), columns, row)
                    row += len(cells)

    def matches(self, columns: Sequence[str], query: Query) -> Iterator[tuple[pa.Table, int]]:
        if query == EVERY_ROW:
            yield from super().matches(columns, query)
            return
        first_row = 1
        for source in self.files:
            with _reading(self.name):
                yield from _file_matches(source, columns, query, first_row)
                first_row += pq.read_metadata(source).num_rows


def open_parquet(name: str, path: Path, files: Sequence[Path | pa.Buffer]) -> ParquetTable:
    """The files as one table."""
    with _reading(name):
        columns = dict.fromkeys(column for file in files for column in pq.read_schema(file).names)
    return ParquetTable(name, path, [column for column in columns if column != "__index_level_0__"], files)


def is_geoparquet(path: Path) -> bool:
    """Whether a Parquet file declares a geometry."""
    with _reading(path.name):
        return b"geo" in (pq.read_schema(path).metadata or {})


def _file_matches(
    source: Path | pa.Buffer, columns: Sequence[str], query: Query, first_row: int
) -> Iterator[tuple[pa.Table, int]]:
    tested = tested_columns(query)
    with pq.ParquetFile(source) as file:
        metadata, names = file.metadata, file.schema.names
        coded = {test.column for tests in query for test in tests if isinstance(test, Test)}.intersection(names)
        sizes = np.array([metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)], int)
        starts = np.cumsum(sizes) - sizes
        groups = np.array(
            [group for group in range(len(sizes)) if _may_hold(metadata.row_group(group), names, query)], int
        )
        yield _as_batch(pa.table({}), columns, first_row), metadata.num_rows
        with pq.ParquetFile(source, metadata=metadata, read_dictionary=coded) as keys_file:
            for run in np.unique(starts[groups] // _BATCH_ROWS):
                together = groups[starts[groups] // _BATCH_ROWS == run]
                keys = _as_batch(keys_file.read_row_groups(together, tested), tested, first_row, keep_codes=True)
                passed = passing(keys, query)
                group_of = np.repeat(together, sizes[together])
                wanted = np.isin(group_of, group_of[passed], kind="table")
                if len(passed):
                    cells = file.read_row_groups(np.unique(group_of[passed]), columns)
                    batch = _as_batch(cells.take(np.cumsum(wanted)[passed] - 1), columns, first_row)
                    within = passed - np.searchsorted(group_of, group_of[passed])
                    yield batch.set_column(len(columns), ROW, [first_row + starts[group_of[passed]] + within]), 0


def _may_hold(group: pq.RowGroupMetaData, names: list[str], query: Query) -> bool:
    """False if the group's least and greatest values rule out every list of wanted values."""

    def may_pass(test: Test | OneOf) -> bool:
        if not isinstance(test, OneOf) or test.column not in names:
            return True
        known = group.column(names.index(test.column)).statistics
        if not (known and known.has_min_max and isinstance(known.min, str)) or known.min != known.min.strip():
            return True
        return bisect.bisect_left(test.ordered, known.min) < bisect.bisect_right(test.ordered, known.max)

    return any(all(map(may_pass, tests)) for tests in query)


def _as_batch(cells: pa.Table, columns: Sequence[str], first_row: int, *, keep_codes: bool = False) -> pa.Table:
    def text(name: str) -> pa.ChunkedArray:
        if name not in cells.column_names:
            return pa.nulls(len(cells), pa.string())
        return cells[name] if keep_codes and cells[name].type == _CODED_TEXT else text_array(cells[name])

    texts = {name: text(name) for name in columns}
    return batch_of(texts, first_row, len(cells))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"{name} cannot be read as Parquet ({error}). Fetch or export it again.") from error
