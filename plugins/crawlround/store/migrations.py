"""How the rows of an earlier format become today's. Readers apply this as they read; the first writer stores it."""

from crawlround.store import format1
from crawlround.store.commits import FORMAT
from crawlround.store.schemas import TABLES

# For each past format, the step to the next: table -> column -> SQL over the old row, for Spark and DuckDB alike.
_STEPS = {1: format1.DERIVED}


def migrated_tables(format: int) -> list[str]:
    """The tables whose rows have changed since that format. The others only lack nullable columns."""
    return [table for table in TABLES if any(table in _STEPS[step] for step in range(format, FORMAT))]


def migrated(table: str, format: int, query: str) -> str:
    """Wraps a query that gives rows of that format, with nulls in the columns added since."""
    for step in range(format, FORMAT):
        if derived := _STEPS[step].get(table):
            columns = (f"{derived[name]} AS {name}" if name in derived else name for name in TABLES[table].names)
            query = f"SELECT {', '.join(columns)}\nFROM ({query}) format{step}"
    return query
