"""How each host stands, from `hosts` and `tallies`, and which of its URLs fail."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlround.causes import Cause
from crawlround.reports.snapshot import EVERYTHING, Row, Snapshot, of_hosts
from crawlround.store.commits import FORMAT
from crawlround.store.pointers import TROUBLE_BY_HOST, pointed
from crawlround.store.selection import Condition, Mask, Numbers, Span, Wanted, is_one_of, is_set, numbers_of

# "retrying" is the part of `queued` that has failed before. A page whose removal is held counts as "held" alone.
ANSWERED = ("fetched", "duplicate", "redirected")
FAILING = ("retrying", "held", "gone", "failed")
STANDINGS = ("queued", *ANSWERED, "blocked", "skipped", *FAILING)
DECIDING = ("status", "failures", "held_cause")  # the columns of `state` that give a URL's standing
_WITH_AN_ERROR = ("retrying", "held", "failed")
_PUT_OFF = (Cause.HOST_FAILING, Cause.ROBOTS_UNREACHABLE, Cause.THROTTLED, Cause.LOGIN_FAILED)
_DETAILS = ("host", "name", "paused_until", "crawl_delay", "robots", "error", "last_at")
_SPARE_ROWS = 20  # read beyond those that are needed, so that one pass is mostly enough
_OF_A_FAILURE = ("host", "hash", "kept", "reason", "held_reason", *DECIDING)
_WORST_FIRST = [("share", "descending"), ("is_down", "descending"), ("size", "descending"), ("name", "ascending")]


def standings(rows: pa.Table) -> np.ndarray:
    """For rows of `state` or `tallies`, their places in STANDINGS; -1 for a sitemap or feed."""
    places = numbers_of(pc.index_in(rows["status"], pa.array(STANDINGS)).fill_null(-1)).copy()
    has_failed = numbers_of(rows["failures"]) > 0 if "failures" in rows.column_names else _is(rows["is_failing"])
    places[(places == STANDINGS.index("queued")) & has_failed] = STANDINGS.index("retrying")
    # A page that an edit of the scope would remove says nothing of its host.
    places[is_set(rows["held_cause"]) & ~is_one_of(rows["held_cause"], Cause.OUT_OF_SCOPE)] = STANDINGS.index("held")
    return places


def stands_as(rows: pa.Table, *names: str) -> Mask:
    return np.isin(standings(rows), _places(*names))


class Hosts:
    """`table` has a row for each wanted host."""

    def __init__(self, snapshot: Snapshot, now: float, wanted: Wanted = EVERYTHING) -> None:
        self._snapshot = snapshot
        hosts = snapshot.find("hosts", wanted, ["host", "name", "paused_until", "failures"]).sort_by("host")
        self._ids = ids = numbers_of(hosts["host"])
        of_these = EVERYTHING if wanted is EVERYTHING else of_hosts(ids)
        tallies = snapshot.find("tallies", of_these, ["host", "status", "is_failing", "held_cause", "kept", "urls"])
        owner, standing, urls = numbers_of(tallies["host"]), standings(tallies), numbers_of(tallies["urls"])
        counted = np.isin(owner, ids) & (standing >= 0)
        self._counts = np.zeros((len(ids), len(STANDINGS)), np.int64)
        np.add.at(self._counts, (ids.searchsorted(owner[counted]), standing[counted]), urls[counted])
        # Of the corpus, those whose last attempt failed; not those that are held.
        self.failing_pages = int(urls[_is(tallies["kept"]) & stands_as(tallies, "failed", "retrying")].sum())
        size, errors = self._count(*STANDINGS), self._count(*FAILING)
        is_down = (hosts["paused_until"].fill_null(0).to_numpy() > now) | (numbers_of(hosts["failures"]) > 0)
        self.troubled = int(np.count_nonzero(is_down | (errors > 0)))
        self.failing = int(np.count_nonzero(is_down | (errors > self._count(*ANSWERED))))
        share = np.where(is_down, 1, errors / np.maximum(size, 1))
        self.table = pa.table({"name": hosts["name"], "size": size, "is_down": is_down, "share": share})

    def worst(self, count: int) -> list[int]:
        """Their places: first those with the highest share that fails or was lost."""
        return self._first(count, _WORST_FIRST)

    def largest(self, count: int) -> list[int]:
        return self._first(count, _WORST_FIRST[2:])

    def described(self, places: list[int], witnesses: Mapping[int, int] | None = None) -> list[Row]:
        """A host without an error of its own is given that of one of its URLs, its `witness`.

        `witnesses` has earlier ones, by host, which are tried before the host's URLs are searched.
        """
        ids = self._ids[places].tolist()
        hosts = {row["host"]: row for row in self._snapshot.rows("hosts", of_hosts(ids), _DETAILS)}
        unexplained = set()
        for key, place in zip(ids, places, strict=True):
            hosts[key]["urls"] = urls = dict(zip(STANDINGS, self._counts[place].tolist(), strict=True))
            if not hosts[key]["error"] and any(urls[name] for name in _WITH_AN_ERROR):
                unexplained.add(key)
        for suspects in self._suspects(unexplained, witnesses or {}):
            found = self._snapshot.find("state", suspects, ["host", "hash", "seq", "reason", "held_reason", *DECIDING])
            for row in found.filter(_has_an_error(found)).sort_by("seq").to_pylist():
                if row["host"] in unexplained and (error := row["held_reason"] or row["reason"]):
                    hosts[row["host"]] |= {"error": error, "witness": row["hash"]}
                    unexplained.remove(row["host"])
            if not unexplained:
                break
        return [hosts[key] for key in ids]

    def _suspects(self, hosts: set[int], witnesses: Mapping[int, int]) -> Iterator[Wanted]:
        """Rows that had an error when they were written, the newest first. `hosts` shrinks meanwhile."""
        yield Wanted.among("hash", (witnesses[host] for host in hosts & witnesses.keys()), hosts)
        state, condition = self._snapshot.table("state"), Condition(DECIDING, _has_an_error)
        if self._snapshot.commit.format < FORMAT:
            yield of_hosts(hosts, condition)
            return
        troubled = pointed(self._snapshot.table("pointers"), TROUBLE_BY_HOST, list(hosts), of_hosts(hosts, condition))
        for part in reversed(state.files_with(troubled)):
            wanted = replace(troubled, hosts=Numbers(list(hosts)))
            yield Wanted.keys(replace(state, parts=(part,)).find(wanted, ["host", "hash"]))

    def _count(self, *names: str) -> np.ndarray:
        return self._counts[:, _places(*names)].sum(axis=1)

    def _first(self, count: int, order: list[tuple[str, str]]) -> list[int]:
        count = min(count, len(self.table))
        return pc.select_k_unstable(self.table, count, order).to_pylist() if count else []


def failing_urls(snapshot: Snapshot, host: int, skip: int, count: int) -> tuple[list[Row], int]:
    """Some of a host's URLs that fail, are held or are gone, those in the corpus first; and how many there are.

    The pages are cut in the order of hashes, which needs no pass over all of them. Each is then sorted for its reader.
    """
    tallies, end, listed, total = snapshot.find("tallies", of_hosts([host])), skip + count, list[Row](), 0
    for kept in (True, False):
        size = int(numbers_of(tallies["urls"])[_fails(kept, tallies)].sum())
        if size and skip < total + size and total < end:
            found = _first_failing(snapshot, host, kept, min(end - total, size), size)[max(skip - total, 0) :]
            urls = {row["hash"]: row["url"] for row in snapshot.rows("urls", Wanted.keys(found), ["hash", "url"])}
            for row, place in zip(found.to_pylist(), standings(found), strict=True):
                reason = row["held_reason"] or row["reason"]
                listed.append(row | {"url": urls[row["hash"]], "standing": STANDINGS[place], "reason": reason})
        total += size
    return sorted(listed, key=lambda row: (not row["kept"], row["url"])), total


def _first_failing(snapshot: Snapshot, host: int, kept: bool, count: int, size: int) -> pa.Table:
    """By hash, of `size` in all. Hashes are spread evenly, so it is known about how far to read."""
    failing = of_hosts([host], Condition((*DECIDING, "cause", "kept"), partial(_fails, kept)))
    found: list[pa.Table] = []
    _, lowest, last = Span("hash")
    while (missing := count - sum(map(len, found))) > 0 and lowest <= last:
        highest = min(lowest + 2**64 * (missing + _SPARE_ROWS) // size, last)
        wanted = replace(failing, span=Span("hash", lowest, highest))
        found.append(snapshot.find_by(TROUBLE_BY_HOST, [host], wanted, _OF_A_FAILURE))
        lowest = highest + 1
    return pa.concat_tables(found).sort_by("hash")[:count]


def _fails(kept: bool, rows: pa.Table) -> Mask:
    is_put_off = is_one_of(rows["status"], "queued") & is_one_of(rows["cause"], *_PUT_OFF)
    return (stands_as(rows, *FAILING) | is_set(rows["held_cause"]) | is_put_off) & (_is(rows["kept"]) == kept)


def _has_an_error(rows: pa.Table) -> Mask:
    return stands_as(rows, *_WITH_AN_ERROR)


def _places(*names: str) -> list[int]:
    return [STANDINGS.index(name) for name in names]


def _is(column: pa.ChunkedArray) -> Mask:
    return is_one_of(column, True)
