"""A polite, distributed web crawler that runs as Apache Airflow DAGs.

The public Python names are `Strategy` and those of `crawlround.orchestration`. All else is private.
"""

from typing import Any

__all__ = ["Strategy"]


def __getattr__(name: str) -> Any:
    if name == "Strategy":
        from crawlround.frontier.strategies import Strategy

        return Strategy
    raise AttributeError(f"module 'crawlround' has no attribute {name!r}")
