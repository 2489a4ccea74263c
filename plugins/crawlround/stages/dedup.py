"""Finds which of the round's documents copy another, of this round or any before."""

from functools import partial

import numpy as np
import pyarrow as pa

from crawlround.config.model import Dedup
from crawlround.dedup.bands import band_masks
from crawlround.dedup.originals import find_duplicates
from crawlround.frontier.discovery import PLACE_BITS
from crawlround.stages.link_writer import TaskWriter
from crawlround.stages.tables import CONTENDERS
from crawlround.stages.visits import write_visits
from crawlround.stages.work import Places, Step
from crawlround.store.commits import Tables
from crawlround.store.parquet import count_rows, read_table

# In a replay, a page that came later is an original only for those that were its duplicates already.
_CAME_BEFORE = """(
    p.round <= {round}
    OR s.seq < (SELECT min(seq) FROM state WHERE hash IN (SELECT hash FROM visits))
    OR s.hash IN (SELECT duplicate_of FROM state WHERE duplicate_of IS NOT NULL AND hash IN (SELECT hash FROM visits))
)"""


def dedup(step: Step) -> None:
    write_visits(step)
    settings = step.settings.dedup
    if settings.enabled and step.paths("new_documents"):
        step.write(
            "contenders",
            masks=", ".join(f"CAST('{mask}' AS BIGINT)" for mask in band_masks(settings.max_distance)),
            max_distance=settings.max_distance,
            near=not settings.exact_only,
            replay=step.plan.kind == "replay",
            came_before=_CAME_BEFORE.format(round=max(step.plan.replayed)) if step.plan.replayed else "true",
            head_start=1 << PLACE_BITS,
        )
        # Whether a page is kept depends on those before it, so one task decides. It sees only this round's contenders.
        step.add(step.engine.map(partial(_decide, step.places, settings), [step.paths("contenders")]))
    step.figures["duplicates"] = count_rows(step.files, step.paths("duplicates"))


def _decide(places: Places, settings: Dedup, paths: list[str]) -> Tables:
    table = read_table(places.files, paths, CONTENDERS)
    standing, unchanged, place = (table[name].to_numpy() for name in ("standing", "unchanged", "place"))
    # Kept pages that were fetched again stay ahead of their new copies, the unchanged ones first.
    order = np.lexsort((place, ~unchanged))
    kept, arriving = (table.take(pa.array(order[standing[order] == wanted])) for wanted in (True, False))
    with TaskWriter(places, 0) as out:
        for row in find_duplicates(kept, arriving, settings):
            out["duplicates"].add(row)
    return out.written
