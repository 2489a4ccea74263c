"""`confirm` and `refetch`."""

from argparse import Namespace

from crawlround.cli.check import check_references
from crawlround.cli.progress import Progress
from crawlround.cli.terminal import counted, show, warn
from crawlround.config.loading import load
from crawlround.config.model import Settings
from crawlround.config.seeds import parse_seed
from crawlround.config.text import quoted
from crawlround.errors import UsageError
from crawlround.ids import text_id
from crawlround.reports.snapshot import Snapshot, of_hosts, of_urls
from crawlround.reports.why import why
from crawlround.rounds.in_process import locked_stages, replay
from crawlround.stages.request import RoundRequest
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.commits import Store
from crawlround.upkeep.refetch import make_due
from crawlround.web.urls import host_of, parse_host


def confirm(arguments: Namespace) -> None:
    settings = load(arguments.crawl)
    check_references(settings)
    store, hosts = Store.of(settings), [_host(arguments.host)] if arguments.host is not None else []
    before = store.latest()
    if not before.held:
        show("Nothing is held.")
        return
    if hosts and not _has_a_hold(store, hosts[0]):
        others = ", ".join(dict.fromkeys(hold["host"] for hold in before.holds))
        raise UsageError(f"Nothing of {hosts[0]} is held. There are holds on {others}.")
    progress = Progress()
    with progress.showing_logged_warnings():
        replay(settings, RoundRequest(confirm=hosts), progress)
    after = store.latest()
    show(f"{counted(after.documents, 'document')} left, and {counted(after.held, 'page')} on hold.")


def refetch(arguments: Namespace) -> None:
    if bool(arguments.targets) == arguments.all:
        raise UsageError("Name the URLs or hosts to fetch again, or give --all for the whole crawl; not both.")
    settings = load(arguments.crawl)
    store = Store.of(settings)
    if not store.latest().number:
        raise UsageError(f"{store.files.root} has no commit yet, so there is nothing to fetch again.")
    urls = [_known_url(store, settings, text) for text in arguments.targets if "/" in text]
    hosts = [_known_host(store, text) for text in arguments.targets if "/" not in text]
    if blocked := blocked_hosts(store.files).intersection([*hosts, *map(host_of, urls)]):
        raise UsageError(f"{min(blocked)} is blocked. `crawlround block --undo` lifts that.")
    with locked_stages(settings) as stages:
        stages.on_warning = warn
        stages.finish_interrupted_round()
        commit = make_due(stages.context(store.latest().number + 1), urls, hosts, arguments.all)
    if commit is None:
        raise UsageError("None of that may be fetched under today's rules. `crawlround why` explains a URL.")
    made_due = commit.figures["made_due"]
    sources = f", and {made_due['sources']:,} of the sitemaps and feeds" if made_due["sources"] else ""
    show(f"Due now: {counted(made_due['pages'], 'page')}{sources}. The next run fetches them first.")


def _host(text: str) -> str:
    if host := parse_host(text):
        return host
    raise UsageError(f"{quoted(text)} is not a host name. Name one in full, such as www.example.org.")


def _has_a_hold(store: Store, host: str) -> bool:
    with Snapshot(store) as snapshot:
        tallies = snapshot.rows("tallies", of_hosts([text_id(host)]), ["held_cause", "urls"])
    return sum(row["urls"] for row in tallies if row["held_cause"]) > 0


def _known_host(store: Store, text: str) -> str:
    host = _host(text)
    with Snapshot(store) as snapshot:
        if snapshot.row("hosts", of_hosts([text_id(host)]), ["host"]):
            return host
    raise UsageError(f"The crawl knows no URL of {host}. Name a host in full, such as www.example.org.")


def _known_url(store: Store, settings: Settings, text: str) -> str:
    if url := parse_seed(text):
        with Snapshot(store) as snapshot:
            state = snapshot.row("state", of_urls(url), ["status"])
            if (state and state["status"] != "skipped") or snapshot.row("sources", of_urls(url), ["hash"]):
                return url
    answer = why(store, settings, text)
    raise UsageError(f"{answer.url} cannot be fetched again. {' '.join([answer.summary, *answer.notes])}")
