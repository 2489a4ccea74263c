"""Warns of a selector in `fields` or `records` that has stopped matching on a site, as after a redesign."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from crawlround.state.conditions import IS_KEPT
from crawlround.store.parquet import read_rows, read_table
from crawlround.store.schemas import OUTCOMES
from crawlround.store.selection import Numbers, Wanted, has_one_of, is_one_of
from crawlround.web.urls import host_of
from crawlround.work.context import StageContext

Selector = tuple[int, str]  # a host, and a path such as "fields.price"

_FEWEST_LOST = 3  # unless they are all the pages on which it matched
_OTHERS_SEEN = 1_000  # of a host's pages, in search of one on which it still matches


def field_warnings(context: StageContext) -> Iterator[str]:
    settings = context.settings
    has_selectors = any(settings.selectors_for(host).by_path() for host in ("", *settings.sites))
    if not (has_selectors and context.paths("new_documents") and context.base.documents):
        return
    losses, read_again = _losses(context)
    lost = {
        selector: urls
        for selector, urls in losses.items()
        if 2 * len(urls) > read_again[selector]
        and (len(urls) >= _FEWEST_LOST or not _matches_elsewhere(context, selector, urls))
    }
    for (host, path), urls in lost.items():
        example = min(urls.values())
        selector = settings.selectors_for(host_of(example)).by_path().get(path)
        is_in_lost_record = (host, path.rsplit(".", 2)[0]) in lost
        if selector and not is_in_lost_record:
            yield (
                f"The selector {selector!r} of {_named(path)} no longer matches on {host_of(example)}: "
                f"it was lost on {len(urls):,} of {read_again[host, path]:,} pages read again, such as {example}"
            )


def _losses(context: StageContext) -> tuple[dict[Selector, dict[int, str]], Counter[Selector]]:
    """For each selector, the pages that have lost it (URLs by hash), and how many of those visited had it."""
    rows = read_rows(context.files, context.paths("new_documents"), ["hash", "url", "matched"])
    new = {row["hash"]: row for row in rows}
    outcomes = read_table(context.files, context.paths("round_outcomes"), OUTCOMES, ["host", "hash", "result"])
    is_unchanged = is_one_of(outcomes["result"], "unchanged")
    visited = outcomes.filter(pa.array(is_unchanged | has_one_of(outcomes["hash"], Numbers(list(new)))))
    pages = _kept(context, replace(Wanted.keys(visited), hosts=context.hosts_of("new_documents").hosts))
    losses: dict[Selector, dict[int, str]] = defaultdict(dict)
    read_again: Counter[Selector] = Counter()
    for host, page, path in _stored_matches(context, pages):
        read_again[host, path] += 1
        if page in new and path not in (new[page]["matched"] or ()):
            losses[host, path][page] = new[page]["url"]
    return losses, read_again


def _matches_elsewhere(context: StageContext, selector: Selector, lost: dict[int, str]) -> bool:
    pages = _kept(context, Wanted(Numbers([selector[0]]))).sort_by("hash").slice(0, _OTHERS_SEEN)
    return any(path == selector[1] and page not in lost for _, page, path in _stored_matches(context, pages))


def _kept(context: StageContext, wanted: Wanted) -> pa.Table:
    return context.stored("state").find(replace(wanted, condition=IS_KEPT), ["host", "hash", "version"])


def _stored_matches(context: StageContext, pages: pa.Table) -> Iterator[tuple[int, int, str]]:
    """The host, the hash and each selector that matched, for these rows of `state`."""
    wanted = replace(Wanted.live(pages), hosts=Numbers(pages["host"].to_numpy()))
    for row in context.stored("documents").find(wanted, ["host", "hash", "matched"]).to_pylist():
        yield from ((row["host"], row["hash"], path) for path in row["matched"] or ())


def _named(path: str) -> str:
    section, name, *inner = path.split(".")
    if section == "fields":
        return f"the field {name}"
    return f"the field {inner[-1]} of the records {name}" if inner else f"the records {name}"
