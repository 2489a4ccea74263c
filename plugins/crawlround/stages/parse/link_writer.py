"""Writes a task's share of the tables `found` and `outlinks`."""

from collections.abc import Sequence
from typing import Any

from crawlround.config.model import Traps
from crawlround.frontier.discovery import Discoveries, Parent
from crawlround.frontier.scope import Scope
from crawlround.ids import text_id
from crawlround.web.urls import host_of
from crawlround.work.attempts import AttemptPaths
from crawlround.work.task_writer import TaskWriter

_MENTIONS_IN_MEMORY = 2_000_000


class LinkWriter(TaskWriter):
    def __init__(self, attempt: AttemptPaths, task: object, scope: Scope, traps: Traps) -> None:
        super().__init__(attempt, task)
        self._scope, self._traps = scope, traps
        self.found = Discoveries(scope, traps)

    def page(
        self, url_hash: int, version: int, parent: Parent, links: Sequence[str], nofollow: Sequence[int]
    ) -> list[int] | None:
        """Returns the page's `unfollowed_hosts`."""
        followed = links
        if nofollow and self._scope.obeys_nofollow(parent.url or ""):
            left_out = set(nofollow)
            followed = [link for index, link in enumerate(links) if index not in left_out]
        if targets := self.found.add(parent, followed):
            self["outlinks"].add({"hash": url_hash, "version": version, "targets": targets}, 40 * len(targets))
        unfollowed = [*self.found.refused.intersection(links), *(links[index] for index in nofollow)]
        self._flush_if_full()
        is_respelt = parent.url and self._scope.seed_origin_for(parent.url)
        if is_respelt or self._scope.may_be_too_deep(parent.depth):
            return None
        return sorted(map(text_id, set(map(host_of, unfollowed))))

    def source(self, parent: Parent, links: Sequence[str], dates: Sequence[float | None]) -> None:
        self.found.add(parent, links, dates)
        self._flush_if_full()

    def _flush_if_full(self) -> None:
        if len(self.found) > _MENTIONS_IN_MEMORY:
            self.flush()

    def flush(self) -> None:
        add = self["found"].add
        for row in self.found.rows():
            add(row, 600)
        self.found = Discoveries(self._scope, self._traps)

    def __exit__(self, *raised: Any) -> bool:
        if raised[0] is None:
            self.flush()
        return bool(super().__exit__(*raised))
