"""A crawl, from Python. The command line is built on this."""

import logging
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Literal

from crawlround.config.loading import load
from crawlround.config.model import Settings
from crawlround.errors import CrawlError, UsageError
from crawlround.store.commits import Store

# Each method imports what it needs, so that every command starts fast.
if TYPE_CHECKING:
    import pyarrow as pa

    from crawlround.reports.export import Export
    from crawlround.reports.retrieval.search import Hit
    from crawlround.reports.why import Explanation
    from crawlround.rounds.in_process import Watcher
    from crawlround.sinks.sync import Synced
    from crawlround.state.seed_list import SeedList

log = logging.getLogger(__name__)

Table = Literal["urls", "documents", "chunks", "records", "links", "broken-links", "terms", "changes"]


def open(path: str | os.PathLike[str], *, engine: Literal["auto", "spark", "embedded"] | None = None) -> "Crawl":
    """The crawl that a crawl file describes. Raises UsageError if the file is wrong."""
    if engine not in (None, "auto", "spark", "embedded"):
        raise UsageError(f"{engine!r} is not an engine. Choose auto, spark or embedded.")
    settings = load(path)
    return Crawl(settings.model_copy(update={"engine": engine}) if engine else settings)


class Changes:
    """The pages that differ between two commits, as dicts. Each pass over it streams the same rows."""

    def __init__(self, store: Store, wanted: "Export") -> None:
        self._store, self._wanted, self._commit = store, wanted, store.latest()
        wanted.check_against(store, self._commit)

    @property
    def cursor(self) -> int:
        """The next `since`. Save it once the rows have been dealt with."""
        return self._commit.number

    def __iter__(self) -> Iterator[dict[str, Any]]:
        from crawlround.reports.export import as_dicts, read

        with read(self._store, self._wanted, self._commit) as rows:
            yield from as_dicts(rows)


class Crawl:
    """Comes from `crawlround.open`. It keeps nothing open, and each call sees the newest commit."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store = Store.of(settings)

    def __repr__(self) -> str:
        return f"<Crawl {self._settings.name} in {self._settings.store}>"

    def run(self, rounds: int | None = None, max_pages: int | None = None) -> dict[str, Any]:
        """Crawls until nothing is due or a limit is reached, then syncs the sinks. Returns the `status`."""
        from crawlround.rounds.in_process import Watcher

        class Logger(Watcher):
            def warn(self, message: str) -> None:
                log.warning("%s", message)

        if notice := self._own_store():
            log.info("%s", notice)
        self._crawl(rounds, max_pages, Logger())
        self.sync()
        return self.status()

    def sync(self, sink: str | None = None) -> list["Synced"]:
        """Brings one sink, or all, up to the newest commit. A failure is raised once the others are done."""
        return list(self._sync(sink))

    def status(self) -> dict[str, Any]:
        """Where the crawl stands, as `crawlround status --json` prints it."""
        from dataclasses import asdict

        from crawlround.reports.sink_lag import sink_lag
        from crawlround.reports.status import status

        facts = {"name": self._settings.name, **status(self._store), "fetching": None}
        facts["sinks"] = [asdict(lag) for lag in sink_lag(self._store, self._settings)]
        if facts["running"]:
            from crawlround.work.plan import fetch_progress

            if progress := fetch_progress(self._store):
                facts["fetching"] = {"done": progress[0], "total": progress[1]}
        return facts

    def table(
        self, name: Table, *, markdown: bool = False, links: bool = True, skip_opted_out: bool = False
    ) -> "pa.RecordBatchReader":
        """Streams one of the tables that `crawlround export` writes."""
        import pyarrow as pa

        from crawlround.reports.export import Export, read

        def schema_then_batches(opened: AbstractContextManager[pa.RecordBatchReader]) -> Iterator[Any]:
            with opened as reader:
                yield reader.schema
                yield from reader

        wanted = Export(
            name, markdown=markdown, skip_opted_out=skip_opted_out, chunk_size=self._settings.chunks.size, links=links
        )
        batches = schema_then_batches(read(self._store, wanted, self._store.latest()))
        return pa.RecordBatchReader.from_batches(next(batches), batches)

    def changes(
        self, since: int = 0, *, markdown: bool = False, links: bool = True, skip_opted_out: bool = False
    ) -> Changes:
        """Each page that was added, changed or removed after the commit `since`, once."""
        from crawlround.reports.export import Export

        return Changes(
            self._store, Export("changes", since=since, markdown=markdown, skip_opted_out=skip_opted_out, links=links)
        )

    def page(self, url: str, *, markdown: bool = False, links: bool = True) -> dict[str, Any] | None:
        """A page's row of `documents`; None if it is not in the corpus."""
        from crawlround.reports.page import stored_page

        return stored_page(self._store, url, markdown=markdown, links=links)

    def why(self, url: str) -> "Explanation":
        """Why a URL is, or is not, in the corpus."""
        from crawlround.reports.why import why

        return why(self._store, self._settings, url)

    def search(self, words: str, limit: int = 10, *, site: str | None = None) -> list["Hit"]:
        """The best pages for a question or some words, each with its best passage. `site` names a host."""
        from crawlround.reports.retrieval.search import search

        return search(self._store, self._settings, words, limit, site).hits

    def embed(self, questions: list[str]) -> list[list[float]]:
        """Their vectors, from `embedding.model`, with which to query a sink that has `embed: true`."""
        from crawlround.meaning.model import load_model

        if isinstance(questions, str):
            raise UsageError("`embed` takes a list of texts.")
        if (model := load_model(self._settings)) is None:
            raise UsageError("The crawl file has no `embedding.model`.")
        return model.embed(questions, query=True).tolist()

    def _own_store(self) -> str | None:
        """Comes before `_crawl`. Returns a notice if the store is new."""
        from crawlround.store.ownership import new_store_notice, own_store

        self._settings = own_store(self._settings)
        self._store = Store.of(self._settings)
        return new_store_notice(self._settings, self._store)

    def _crawl(self, rounds: int | None, max_pages: int | None, watcher: "Watcher") -> "SeedList":
        """Returns the seeds."""
        from crawlround.fetch.auth.secrets import secrets_from_environment
        from crawlround.rounds.in_process import run_rounds
        from crawlround.rounds.references import check_references
        from crawlround.stages.generate.unmatched_sites import unmatched_sites
        from crawlround.state.seed_list import read_seed_list

        for name, limit in {"rounds": rounds, "max_pages": max_pages}.items():
            if limit is not None and not (isinstance(limit, int) and limit > 0):
                raise UsageError(f"{name}={limit!r} is not a whole number from 1 up.")
        settings = self._settings
        check_references(settings)
        seeds = read_seed_list(settings, self._store.files, self._store.latest().paths("added_seeds"), [])
        for warning in [*seeds.warnings, *unmatched_sites(settings, lambda: seeds.urls, self._store)]:
            watcher.warn(warning)
        run_rounds(
            settings, rounds=rounds, max_pages=max_pages, secrets=secrets_from_environment(settings), watcher=watcher
        )
        return seeds

    def _sync(self, sink: str | None) -> Iterator["Synced"]:
        settings, failures = self._settings, []
        if sink is not None and sink not in settings.sinks:
            raise UsageError(f"There is no sink {sink!r}. The crawl file has {', '.join(settings.sinks) or 'none'}.")
        for name in [sink] if sink else settings.sinks:
            from crawlround.sinks.choice import connection_from_environment
            from crawlround.sinks.sync import sync

            try:
                yield sync(settings, name, connection_from_environment, Store.of)
            except CrawlError as error:
                failures.append(error)
        if failures:
            raise CrawlError("\n".join(map(str, failures))) from failures[0]
