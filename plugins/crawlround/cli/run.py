"""`run` and `replay`."""

import time
from argparse import Namespace

from crawlround import api
from crawlround.cli.progress import Progress
from crawlround.cli.sync import sync_sinks
from crawlround.cli.terminal import counted, show, tally, tell, warn
from crawlround.config.loading import load
from crawlround.config.model import Settings
from crawlround.config.text import quoted
from crawlround.errors import UsageError
from crawlround.reports.holds import describe_holds
from crawlround.reports.status import iso_time
from crawlround.rounds.in_process import replay as replay_rounds
from crawlround.rounds.references import check_references
from crawlround.stages.request import RoundRequest
from crawlround.store.commits import Commit, Store
from crawlround.web.urls import parse_host

MAX_SEEDS_EXPLAINED = 5


def run(arguments: Namespace) -> None:
    crawl, progress = api.open(arguments.crawl, engine=arguments.engine), Progress()
    if notice := crawl._own_store():
        tell(notice)
    with progress.showing_logged_warnings():
        seeds = crawl._crawl(arguments.rounds, arguments.max_pages, progress)
    latest = crawl._store.latest()
    if not latest.documents:
        _explain_empty_corpus(crawl._store, crawl._settings, seeds.urls)
    for line in describe_holds(latest, crawl._settings.file):
        progress.warn(line)
    show(_summary(latest))
    sync_sinks(crawl, None, tell)


def replay(arguments: Namespace) -> None:
    if not (arguments.round or arguments.host) and arguments.since is None:
        raise UsageError("Say what to replay: --round N, --since DATE or --host HOST.")
    if arguments.round and arguments.since is not None:
        raise UsageError("Give --round or --since, not both.")
    settings = _settings(arguments)
    store = Store.of(settings)
    rounds = store.latest().rounds
    if max(arguments.round, default=1) > rounds:
        raise UsageError(
            f"There is no round {max(arguments.round, default=1)}: the store has {counted(rounds, 'round')}."
        )
    hosts = [parse_host(text) for text in arguments.host]
    if None in hosts:
        raise UsageError(f"--host {quoted(arguments.host[hosts.index(None)])} is not a host name.")
    request = RoundRequest(
        replay_rounds=sorted(set(arguments.round)),
        replay_since=None if arguments.round else arguments.since or 0.0,
        replay_hosts=[host for host in hosts if host],
    )
    progress = Progress()
    with progress.showing_logged_warnings():
        replay_rounds(settings, request, progress)
    show(_summary(store.latest()))


def _settings(arguments: Namespace) -> Settings:
    settings = load(arguments.crawl)
    check_references(settings)
    return settings.model_copy(update={"engine": arguments.engine}) if arguments.engine else settings


def _summary(commit: Commit) -> str:
    urls = {status: count for status, count in commit.urls.items() if status != "source"}
    line = f"{counted(commit.documents, 'document')} after {counted(commit.rounds, 'round')}. URLs: {tally(urls)}."
    if commit.held:
        line += f" The removal of {counted(commit.held, 'page')} is held."
    if commit.to_reread:
        line += f" Still to be read again from the archive: {counted(commit.to_reread, 'page')}."
    if commit.next_due is None:
        return line
    return f"{line} More is due {'now' if commit.next_due <= time.time() else f'at {iso_time(commit.next_due)}'}."


def _explain_empty_corpus(store: Store, settings: Settings, seeds: list[str]) -> None:
    from crawlround.reports.why import why

    warn("no seed has yielded a document.")
    for seed in seeds[:MAX_SEEDS_EXPLAINED]:
        answer = why(store, settings, seed)
        for page in (answer, why(store, settings, answer.redirects[-1])) if answer.redirects else (answer,):
            tell(f"  {page.url}: {' '.join([page.summary, *page.notes, page.next_step or ''])}")
    if len(seeds) > MAX_SEEDS_EXPLAINED:
        tell(f"  `crawlround why` explains the other {counted(len(seeds) - MAX_SEEDS_EXPLAINED, 'seed')}.")
