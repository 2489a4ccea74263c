"""Queries, and the values that go into them."""

from importlib import resources


class SqlFiles:
    """The queries in a package's folder sql/, by name."""

    def __init__(self, package: str) -> None:
        self._package = package

    def __getitem__(self, name: str) -> str:
        return resources.files(self._package).joinpath("sql", f"{name}.sql").read_text(encoding="utf-8")


def literal(value: object) -> str:
    """Strings are taken to be SQL already. Floats get an exponent, or the engines would take them for decimals."""
    if value is None:
        return "NULL"
    return f"{value:.17e}" if isinstance(value, float) else str(value)
