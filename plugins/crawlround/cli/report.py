"""`status` and `why`."""

import json
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from crawlround import api
from crawlround.cli.terminal import counted, show, show_field, tally
from crawlround.reports.holds import describe_holds


def status(arguments: Namespace) -> None:
    if Path(arguments.crawl).is_dir():
        from crawlround.cli.many_crawls import show_folder

        show_folder(Path(arguments.crawl), arguments.json)
        return
    crawl = api.open(arguments.crawl)
    facts = crawl.status()
    if arguments.json:
        show(json.dumps(facts))
        return
    last = facts["last_commit"] or {}
    show_field("crawl", facts["name"])
    show_field("store", facts["store"])
    show_field("rounds", facts["rounds"] or "none yet")
    show_field("commit", f"{facts['commit']} ({last['kind']}, {facts['committed_at']})" if last else None)
    show_field("documents", f"{facts['documents']:,}")
    show_field("held", *describe_holds(crawl._store.latest(), crawl._settings.file))
    show_field("to reread", f"{facts['to_reread']:,} pages, from the archive" if facts["to_reread"] else None)
    show_field("urls", tally(facts["urls"]))
    show_field("next due", facts["next_due"])
    show_field("running", facts["running"])
    show_field("fetching", facts["fetching"] and "{done:,} of {total:,}".format(**facts["fetching"]))
    show_field("blocked", *facts["blocked_hosts"])
    show_field("sinks", *map(_lag, facts["sinks"]))
    show_field("last round", tally(last["outcomes"]) if "outcomes" in last else None)
    show_field("not fetched", *(f"{count:,} × {reason}" for reason, count in last.get("reasons", [])[:5]))
    show_field("warnings", *last.get("warnings", ()))


def why(arguments: Namespace) -> None:
    answer = api.open(arguments.crawl).why(arguments.url)
    if arguments.json:
        show(json.dumps(asdict(answer)))
        return
    show(f"{answer.url}\n{' '.join(answer.summary.splitlines())}\n")
    show_field("status", answer.status)
    if answer.seed:
        show_field("found", "it is a seed")
    else:
        show_field("found", *answer.path[:1], *(f"-> {url}" for url in answer.path[1:]))
    show_field("depth", answer.depth)
    show_field("rank", None if answer.rank is None else f"{answer.rank:.3g}")
    estimated = "" if answer.in_corpus or answer.status in ("fetched", "duplicate") else " (estimated from links)"
    show_field("relevance", None if answer.relevance is None else f"{answer.relevance:.2f}{estimated}")
    show_field("redirects to", *answer.redirects)
    show_field("duplicates", *answer.duplicates)
    show_field("linked from", *answer.linked_from)
    show_field("attempts", *map(_attempt, answer.fetches))
    show_field("due", answer.due)
    show_field("note", *answer.notes)
    show_field("next step", answer.next_step)


def _lag(sink: dict[str, Any]) -> str:
    state = f"{counted(sink['behind'], 'commit')} behind" if sink["behind"] else "up to date"
    failure = f"; the last sync failed: {sink['error']}" if sink["error"] else ""
    return f"{sink['name']}: {'never synced' if sink['commit'] is None else state}{failure}"


def _attempt(fetch: dict[str, object]) -> str:
    detail = fetch["reason"] or (fetch["http_status"] and f"HTTP {fetch['http_status']}")
    return f"round {fetch['round']}, {fetch['at']}: {fetch['result']}" + (f" ({detail})" if detail else "")
