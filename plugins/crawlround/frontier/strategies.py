"""The orders in which due URLs can be fetched."""

from crawlround.config.imports import import_object
from crawlround.errors import UsageError

COLUMNS = (
    "url",
    "seq",
    "depth",
    "seed",
    "rank",
    "relevance",
    "cash",
    "found_at",
    "dated",
    "visited_at",
    "walk",
    "host_waiting",
)


class Strategy:
    """`order` is an SQL ORDER BY list over COLUMNS, best first, that Spark and DuckDB accept. Ties go by seq."""

    order: str


class PageRank(Strategy):
    order = "rank DESC NULLS FIRST"  # only a seed that has just been added has none


class Opic(Strategy):
    order = "cash DESC"


class BreadthFirst(Strategy):
    order = "depth"


class DepthFirst(Strategy):
    order = "walk DESC NULLS LAST"


class LargeSite(Strategy):
    order = "host_waiting DESC"


class Newest(Strategy):
    order = "coalesce(dated, found_at) DESC"


class Focused(Strategy):
    order = "relevance DESC NULLS FIRST, depth"


BUILT_IN = {
    "pagerank": PageRank,
    "opic": Opic,
    "bfs": BreadthFirst,
    "dfs": DepthFirst,
    "large-site": LargeSite,
    "newest": Newest,
    "focus": Focused,
}


def strategy_named(name: str, folder: str | None = None) -> Strategy:
    if name in BUILT_IN:
        return BUILT_IN[name]()
    if "." not in name and ":" not in name:
        raise UsageError(f"strategy: {name!r} is none of {', '.join(BUILT_IN)}, nor an import path")
    found = import_object(name, folder)
    if not (isinstance(found, type) and issubclass(found, Strategy) and isinstance(getattr(found, "order", 0), str)):
        raise UsageError(f"strategy: {name} must be a subclass of crawlround.Strategy whose `order` is a string")
    return found()
