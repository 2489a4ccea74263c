"""The rows of `state` that a round needs beside those of its own URLs."""

from functools import partial

import numpy as np
import pyarrow as pa

from crawlround.store.selection import Condition, Mask, is_one_of, is_set


def _any_of(*not_null: str, **equal: str | bool) -> Condition:
    return Condition((*not_null, *equal), partial(_meets_any, not_null, equal))


def _meets_any(not_null: tuple[str, ...], equal: dict[str, str | bool], rows: pa.Table) -> Mask:
    masks = [is_set(rows[name]) for name in not_null] + [is_one_of(rows[name], equal[name]) for name in equal]
    return np.logical_or.reduce(masks)


def _is_unvisited(rows: pa.Table) -> Mask:
    return is_one_of(rows["status"], "queued") & ~is_set(rows["visited_at"])


IN_TROUBLE = _any_of("held_since", "lapsed_at", status="failed")
HELD = _any_of("held_since")
IS_KEPT = _any_of(kept=True)
IS_OR_WAS_KEPT = _any_of("lapsed_at", kept=True)
MAY_SHOW_A_NOTICE = _any_of("brief", "held_since")
VISITED = _any_of("visited_at")
WAITS_FOR_A_FIRST_VISIT = Condition(("status", "visited_at"), _is_unvisited)
