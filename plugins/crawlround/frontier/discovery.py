"""Gathers the links of many pages into one row for each URL, so that only distinct URLs reach a shuffle.

Two integers order the mentions of a URL. `place` orders by the parent's place in the fetch list, then by the link's
on the page; sitemaps and feeds come after all pages. `route` puts the depth before that, and picks the parent.
"""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from crawlround.config.model import Traps
from crawlround.frontier.path_filters import path_step
from crawlround.frontier.scope import Scope
from crawlround.frontier.shapes import shape_of
from crawlround.frontier.traps import family, trap, without_values
from crawlround.ids import text_id
from crawlround.web.urls import host_of, registered_domain

_INDEX_BITS, _STEP_BITS, _POSITION_BITS, _DEPTH_BITS = 17, 10, 24, 11
PLACE_BITS = _INDEX_BITS + _STEP_BITS + _POSITION_BITS + 1
MAX_ROUND_SIZE = 2**_POSITION_BITS - 1
_OUT_OF_SCOPE = -1


def place_of(position: int, step: int = 0, is_source: bool = False) -> int:
    return ((is_source << _POSITION_BITS | min(position, MAX_ROUND_SIZE)) << _STEP_BITS | step) << _INDEX_BITS


def walk_sql(round_number: int, place: str) -> str:
    """SQL for a URL's height on the stack of a depth-first walk: the latest page's first link is on top."""
    position = f"shiftleft(shiftright({place}, {_STEP_BITS + _INDEX_BITS}), {_INDEX_BITS})"
    return f"CAST({round_number << PLACE_BITS - _STEP_BITS} AS BIGINT) - {position} - {place} % {2**_INDEX_BITS}"


@dataclass(slots=True)
class Parent:
    url: str | None  # None for seeds
    place: int
    depth: int  # of what it links to
    is_source: bool = False
    is_redirect: bool = False
    cash: float = 0.0


@lru_cache(maxsize=1 << 16)
def describe_host(name: str) -> tuple[int, str, str]:
    return text_id(name), name, registered_domain(name)


class Discoveries:
    def __init__(self, scope: Scope, traps: Traps) -> None:
        self._scope, self._traps = scope, traps
        self._slots: dict[str, int] = {}
        self._urls: list[str] = []
        self._hashes: list[int] = []
        self._parents: list[Parent] = []
        self._counts: list[int] = []
        self._mentions = array("q")
        self._dates: dict[int, float] = {}
        self._vouched: set[int] = set()
        self.refused: set[str] = set()  # as links one step from a seed

    def __len__(self) -> int:
        return len(self._mentions) + 8 * len(self._slots)

    def add(self, parent: Parent, links: Sequence[str], dates: Sequence[float | None] = ()) -> list[int]:
        """Returns the hashes of those links that could be in scope, less the one to the page itself."""
        slots, own = self._slots, parent.url
        if own and not parent.is_redirect:
            links = self._scope.as_seeds_spell(own, links)
        seen = [slots[url] if url in slots else self._meet(url) for url in links if url != own]
        inside = [slot for slot in seen if slot != _OUT_OF_SCOPE]
        if inside:
            self._parents.append(parent)
            self._counts.append(len(inside))
            self._mentions.extend(inside)
        for url, date in zip(links, dates, strict=False):
            if date is not None and (slot := slots.get(url, _OUT_OF_SCOPE)) != _OUT_OF_SCOPE:
                self._dates[slot] = max(date, self._dates.get(slot, date))
        hashes = self._hashes
        return [hashes[slot] for slot in inside]

    def vouch_for(self, url: str) -> None:
        """Lets a URL in whatever the scope says."""
        if self._slots.get(url, _OUT_OF_SCOPE) == _OUT_OF_SCOPE:
            self._give_slot(url)
        self._vouched.add(self._slots[url])

    def _meet(self, url: str) -> int:
        if self._scope.refusal(url, 1):
            self.refused.add(url)
            # Depth 0 leaves aside the rules that depend on the path taken: a link to a known URL counts from any depth.
            if self._scope.refusal(url, 0):
                self._slots[url] = _OUT_OF_SCOPE
                return _OUT_OF_SCOPE
        return self._give_slot(url)

    def _give_slot(self, url: str) -> int:
        slot = self._slots[url] = len(self._urls)
        self._urls.append(url)
        self._hashes.append(text_id(url))
        return slot

    def rows(self) -> Iterator[dict[str, Any]]:
        """Rows of the table `found`."""
        if not self._mentions:
            return
        slots, counts = np.frombuffer(self._mentions, np.int64), np.array(self._counts)
        owners = np.repeat(np.arange(len(counts)), counts)
        indexes = np.arange(len(slots)) - (np.cumsum(counts) - counts)[owners]
        places = np.array([p.place for p in self._parents])[owners] + np.minimum(indexes, 2**_INDEX_BITS - 1)
        depths = np.array([min(p.depth, 2**_DEPTH_BITS - 1) for p in self._parents])
        routes = depths[owners] << PLACE_BITS | places
        first_place, best_route = (_least_by(slots, values, len(self._urls)) for values in (places, routes))
        best_parent = _least_by(slots, np.where(routes == best_route[slots], owners, len(counts)), len(self._urls))
        cash = np.bincount(slots, (np.array([p.cash for p in self._parents]) / counts)[owners], len(self._urls))
        chosen = zip(first_place.tolist(), best_route.tolist(), best_parent.tolist(), cash.tolist(), strict=True)
        about = lru_cache(maxsize=None)(lambda url: (text_id(url), without_values(url)))
        for slot, (place, route, owner, share) in enumerate(chosen):
            if owner >= len(counts):
                continue
            url, parent = self._urls[slot], self._parents[owner]
            page = None if parent.is_source else parent.url
            parent_hash, parent_shape = about(page) if page else (None, None)
            is_seed = parent.url is None and parent.depth == 0 and slot in self._vouched
            (host, name, domain), step = describe_host(host_of(url)), path_step(url, page)
            yield {
                "hash": self._hashes[slot],
                "url": url,
                "host": host,
                "name": name,
                "domain": domain,
                "admitted": slot in self._vouched or not self._scope.refusal(url, parent.depth),
                "seed": is_seed,
                "place": place,
                "route": route,
                "depth": parent.depth,
                "parent": parent_hash,
                "via": parent.url if parent.is_source else None,
                "same_shape": page is not None and without_values(url) == parent_shape,
                "family": family(url),
                "trap": None if is_seed else trap(url, None if parent.is_redirect else page, self._traps),
                "cash": share,
                "dated": self._dates.get(slot),
                "shape": shape_of(url),
                "added": step.added,
                "words": step.words,
                "word_set": step.word_set,
            }


def _least_by(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    least = np.full(size, np.iinfo(np.int64).max)
    np.minimum.at(least, groups, values)
    return least
