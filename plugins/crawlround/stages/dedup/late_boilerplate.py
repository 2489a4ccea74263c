"""Finds the pages that were read before their site's boilerplate was known, so that they lose it too.

That happens while a site has too few pages to fill its sample, so the sample names all of those pages.
"""

from collections import defaultdict

from crawlround.parse.text.boilerplate import SAMPLE, has_boilerplate, learn
from crawlround.store.parquet import read_rows
from crawlround.work.context import StageContext, by_part
from crawlround.work.queries import SqlFiles
from crawlround.work.task_writer import TaskWriter

_SQL = SqlFiles(__package__)
_HOSTS_IN_A_TASK = 1_000


def find_late_boilerplate(context: StageContext) -> None:
    if not (context.paths("layouts") and context.paths("new_layouts")):
        return
    context.look_up("known_layouts", "layouts", context.hosts_of("new_layouts"))
    if grown := context.write(
        "growing_layouts", _SQL["growing_layouts"], split=True, size=SAMPLE, hosts=_HOSTS_IN_A_TASK
    ):
        context.run_tasks(_find, by_part(grown).values())


def _find(out: TaskWriter, paths: list[str]) -> None:
    earlier: dict[int, dict[int, tuple[list[int], list[int]]]] = defaultdict(dict)  # by host and page
    fresh: dict[int, dict[int, tuple[list[int], list[int]]]] = defaultdict(dict)
    for row in read_rows(out.files, paths):
        (fresh if row["version"] == out.commit else earlier)[row["host"]][row["hash"]] = row["blocks"], row["sizes"]
    for host, pages in earlier.items():
        sample = [layout for _, layout in sorted((pages | fresh[host]).items())[:SAMPLE]]
        if learned := learn(sample) - learn(list(pages.values())):
            for page in sorted(pages.keys() - fresh[host].keys()):
                if has_boilerplate(pages[page][0], learned):
                    out["with_boilerplate"].add({"hash": page, "host": host})
