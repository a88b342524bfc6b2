"""What was read, and what was set aside."""

import pandas as pd

from hotspots.report.blocks import Block, Column, Details, Section, Table


def quality_section(tables: pd.DataFrame, set_aside: pd.DataFrame, *, account: str) -> Section:
    """`tables` and `set_aside` are those of the reader's records, and `account` its sum of rows."""
    used = tables[tables["kind"] != "other"]
    columns = [Column("table", "Table"), Column("kind", "Holds"), Column("rows", "Rows", "{:,.0f}")]
    blocks: list[Block] = [f"Every row of collisions is accounted for: {account}.", Table("Tables read", used, columns)]
    if len(set_aside):
        reasons = set_aside.groupby(["reason", "file"], as_index=False).agg(rows=("row", "size"), first=("row", "min"))
        columns = [
            Column("reason", "Reason"),
            Column("file", "Table"),
            Column("rows", "Rows", "{:,.0f}"),
            Column("first", "First row", "{:d}"),
        ]
        blocks.append(Table("Set aside", reasons, columns, caption="Each row is listed in set_aside.csv."))
    matched = pd.DataFrame(
        [(table.table, theirs, ours) for table in used.itertuples() for ours, theirs in table.columns.items()],
        columns=["table", "column", "field"],
    )
    columns = [Column("table", "Table"), Column("column", "Column"), Column("field", "Read as")]
    blocks.append(Details("How the columns were matched", [Table("Columns", matched, columns)]))
    return Section("quality", "The data read", blocks)
