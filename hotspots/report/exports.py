"""Tables as files for other programs: CSV, an Excel workbook and a GeoPackage."""

import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

WORKBOOK_ROWS = 100_000

_FORMULA_START = pa.array(["=", "+", "-", "@", "\t", "\r"])
_PLAIN_NUMBER = r"^[+-]?\d*\.?\d+$"


def write_csv(table: pd.DataFrame | Iterable[pd.DataFrame], path: Path) -> None:
    """One table, whole or in chunks. Text that Excel would run as a formula gets a leading apostrophe."""
    with path.open("wb") as file:
        for number, chunk in enumerate([table] if isinstance(table, pd.DataFrame) else table):
            names, columns = _columns(chunk)
            inert = pa.table([_inert(column) for column in columns], names=_inert(pa.array(names)).to_pylist())
            pyarrow.csv.write_csv(inert, file, pyarrow.csv.WriteOptions(include_header=number == 0))


def write_geopackage(tables: Mapping[str, pd.DataFrame], path: Path) -> None:
    """A named layer for each table that has a place. With none, no file is made."""
    from pyogrio.errors import DataLayerError, DataSourceError

    for name, table in tables.items():
        if isinstance(table, gpd.GeoDataFrame) and table.active_geometry_name and len(table):
            try:
                table.to_file(path, layer=name, index=False, use_arrow=True)
            except (DataLayerError, DataSourceError) as error:
                raise OSError(None, str(error), path.name) from error


def write_workbook(
    tables: Mapping[str, pd.DataFrame], path: Path, *, elsewhere: Sequence[str] = (), about: Sequence[str] = ()
) -> None:
    """A contents sheet, then a sheet a table. `elsewhere` names tables that exist only as CSV."""
    import xlsxwriter

    # Built in memory, so that a full disk is an ordinary OSError and leaves no scratch files.
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "bottom": 1})
        contents = book.add_worksheet("Contents")
        contents.write_row(0, 0, ["Table", "Rows", "Where"], heading)
        contents.freeze_panes(1, 0)
        contents.set_column(0, 0, 28)
        contents.set_column(1, 1, 12, book.add_format({"num_format": "#,##0"}))
        contents.set_column(2, 2, 60, book.add_format({"indent": 1}))
        names = [*tables, *elsewhere]
        for row, name in enumerate(names, start=1):
            if name in tables:
                contents.write_number(row, 1, len(tables[name]))
            if name in tables and len(tables[name]) <= WORKBOOK_ROWS:
                contents.write_url(row, 0, f"internal:'{name}'!A1", string=name)
                contents.write_string(row, 2, f"This workbook, and {name}.csv")
                _write_sheet(book, name, tables[name], heading)
            else:
                contents.write_string(row, 0, name)
                contents.write_string(row, 2, f"{name}.csv only: too large for a workbook ({WORKBOOK_ROWS:,} rows)")
        for row, line in enumerate(about, start=len(names) + 2):
            contents.write_string(row, 0, line)
    path.write_bytes(buffer.getbuffer())


def _write_sheet(book: Any, name: str, table: pd.DataFrame, heading: Any) -> None:
    sheet = book.add_worksheet(name)
    names, columns = _columns(table)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), len(names) - 1)
    for index, (title, column) in enumerate(zip(names, columns, strict=True)):
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_finite(column), column, None)
        values = column.to_pylist()
        write, number_format = _cell_writer(sheet, title, column)
        width = max([len(title) + 3, 11, *(len(value) for value in values[:200] if isinstance(value, str))])
        sheet.set_column(index, index, min(width + 1, 60), book.add_format({"num_format": number_format}))
        sheet.write_string(0, index, title, heading)
        for row, value in enumerate(values, start=1):
            if value is not None:
                write(row, index, value)


def _cell_writer(sheet: Any, title: str, column: pa.Array) -> tuple[Any, str]:
    """How to write this column's cells, and their number format. Text is never left for Excel to interpret."""
    if pa.types.is_boolean(column.type):
        return sheet.write_boolean, "General"
    if pa.types.is_temporal(column.type):
        return sheet.write_datetime, "yyyy-mm-dd"
    if pa.types.is_integer(column.type) or (pa.types.is_floating(column.type) and title in ("easting", "northing")):
        return sheet.write_number, "0"
    if pa.types.is_floating(column.type):
        largest = pc.max(pc.abs(column)).as_py() or 0
        return sheet.write_number, "#,##0.00" if largest >= 100 else "0.000"
    return sheet.write_string, "@"


def _columns(table: pd.DataFrame) -> tuple[list[str], list[pa.Array]]:
    """The table's names and columns, less its geometry, as numbers, booleans, dates and text."""
    kept = [(str(name), column) for name, column in table.items() if column.dtype != "geometry"]
    return [name for name, _ in kept], [_arrow(column) for _, column in kept]


def _arrow(column: pd.Series) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return pa.array(column).dictionary_decode()
    if column.dtype == np.dtype(object):
        column = column.convert_dtypes()
    if column.dtype == np.dtype(object):
        column = column.astype("str")
    if column.dtype.kind == "M" and column.equals(column.dt.normalize()):
        return pa.array(column).cast(pa.date32())
    return pa.array(column)


def _inert(column: pa.Array) -> pa.Array:
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    risky = pc.is_in(pc.utf8_slice_codeunits(pc.utf8_ltrim(column, " "), 0, 1), _FORMULA_START.cast(column.type))
    if not pc.any(risky).as_py():
        return column
    risky = pc.and_not(risky, pc.match_substring_regex(column, _PLAIN_NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(column, 0, 0, "'"), column)
