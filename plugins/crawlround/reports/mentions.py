"""Finds the pages that link to a URL which never joined the crawl. No key leads to them, so links are searched."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlround.ids import text_id
from crawlround.reports.snapshot import Snapshot, of_hosts, of_urls
from crawlround.reports.typed_urls import twin_hosts
from crawlround.store.pointers import ANY_HOST, LINKS_BY_UNFOLLOWED_HOST, pointed
from crawlround.store.selection import Condition, Mask, Wanted, is_set
from crawlround.store.views import connect
from crawlround.web.forms import Form

MOST_BYTES = 256 * 2**20  # of `links`; about 200,000 pages
_LINKS_TO_IT = """
    SELECT hash, version, source, redirect, url, coalesce(list_contains(nofollow, nth - 1), false)
    FROM (SELECT hash, version, source, redirect, nofollow, unnest(targets) AS url,
        generate_subscripts(targets, 1) AS nth FROM raw.links)
    WHERE regexp_matches(url, $1)"""


class Mention(NamedTuple):
    """They sort with the one first that the crawl would most readily follow."""

    is_nofollow: bool
    depth: int  # that the URL would have
    seq: int
    source: str
    url: str


class LinkSearch:
    """For any form of a URL. Of the files with unfollowed links to its host, that host's go first, then the newest."""

    def __init__(self, snapshot: Snapshot, url: str) -> None:
        self._snapshot, self._url = snapshot, url
        self._hosts = [text_id(host) for host in twin_hosts(url)]

    @property
    def is_whole(self) -> bool:
        return sum(self._files.values()) < MOST_BYTES

    def urls(self) -> Iterator[str]:
        """The search starts only when the first is asked for."""
        yield from sorted({mention.url for mention in self._mentions})

    def of(self, url: str) -> list[Mention]:
        return sorted(mention for mention in self._mentions if mention.url == url)

    @cached_property
    def _files(self) -> dict[str, int]:
        links = self._snapshot.table("links")
        own = {file.listed.path for file in links.files_with(of_hosts(self._hosts))}
        wanted = Wanted()
        if not self._url.endswith("/robots.txt"):  # a link to that is in scope, and still never joins
            wanted = Wanted(condition=Condition(("unfollowed_hosts",), self._may_mention))
            wanted = pointed(
                self._snapshot.table("pointers"), LINKS_BY_UNFOLLOWED_HOST, [*self._hosts, ANY_HOST], wanted
            )
        files, size, parts = {}, 0, links.files_with(wanted)
        for part in sorted(parts, key=lambda part: (part.listed.path in own, part.listed.path), reverse=True):
            if size < MOST_BYTES and replace(links, parts=(part,)).find(wanted, ["version"]):
                files[part.listed.path] = part.listed.size
                size += part.listed.size
        return files

    def _may_mention(self, links: pa.Table) -> Mask:
        hosts = links["unfollowed_hosts"]
        mask = ~is_set(hosts)
        mask[pc.list_parent_indices(hosts).to_numpy()[np.isin(pc.list_flatten(hosts), self._hosts)]] = True
        return mask

    @cached_property
    def _mentions(self) -> list[Mention]:
        if not self._files:
            return []
        searched = replace(self._snapshot.commit, tables={"links": self._files})
        with connect(self._snapshot.store, searched, query=_LINKS_TO_IT) as database:
            links = database.execute(_LINKS_TO_IT, [Form.of(self._url).pattern]).fetchall()
        state = self._snapshot.rows("state", of_urls(*{link[2] for link in links}), ["hash", "version", "depth", "seq"])
        live = {(row["hash"], row["version"]): row for row in state}
        return [
            Mention(is_nofollow, page["depth"] + (not is_redirect), page["seq"], source, url)
            for key, version, source, is_redirect, url, is_nofollow in links
            if (page := live.get((key, version)))
        ]
