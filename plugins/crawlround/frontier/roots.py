"""What a scope needs to know of the seeds, as sorted ids: for a million, quick to load and to send to a task."""

import json
from array import array
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from crawlround.config.model import Settings
from crawlround.ids import text_id
from crawlround.web.urls import folder_of, host_of, origin_of, registered_domain


def is_twin(seed_url: str, target_url: str) -> bool:
    """Whether two URLs are on the same host, but for `www.`."""
    return host_of(seed_url).removeprefix("www.") == host_of(target_url).removeprefix("www.")


class TextSet:
    def __init__(self, ids: "array[int]") -> None:
        self.ids = ids

    @classmethod
    def of(cls, texts: Iterable[str]) -> "TextSet":
        return cls(array("q", sorted(map(text_id, texts))))

    def place(self, text: str) -> int | None:
        wanted = text_id(text)
        place = bisect_left(self.ids, wanted)
        return place if place < len(self.ids) and self.ids[place] == wanted else None

    def __contains__(self, text: str) -> bool:
        return self.place(text) is not None


@dataclass
class Roots:
    """Of the last three sets, only those are filled that the crawl's `follow` settings use."""

    id: int  # of what is in scope by `follow`
    origin_forms: list[str]  # such as "https://{}:8443"
    home_pages: list[str]  # of the seeds' origins, which secrets may be sent to; empty if the crawl has no secret
    form_of_host: "array[int]"  # beside `hosts.ids`: that of the host's first seed
    seeds: TextSet
    hosts: TextSet
    domains: TextSet
    prefixes: TextSet

    @classmethod
    def of(cls, settings: Settings, seeds: list[str], aliases: Iterable[tuple[str, str]] = ()) -> "Roots":
        """An alias is a pair of a URL and the seed that redirected to it."""
        follows = {settings.scope.follow, *(settings.site(host).scope.follow for host in settings.sites)}
        own = [(host_of(seed), seed) for seed in seeds]
        twins = [(host_of(url), url, seed) for url, seed in aliases if is_twin(seed, url)]
        roots = own + [(host, seed) for host, _, seed in twins]
        first_urls = dict(reversed(own + [(host, url) for host, url, _ in twins]))
        domains = set(map(registered_domain, first_urls)) if "domain" in follows else set()
        prefixes = {host + path_of(folder_of(seed)) for host, seed in roots} if "prefix" in follows else set()
        by_follow = (first_urls if "host" in follows else (), domains, prefixes)
        hosts = sorted(first_urls, key=text_id) if follows & {"host", "prefix"} else []
        forms: dict[str, int] = {}
        with_form = (origin_of(first_urls[host]).replace(f"//{host}", "//{}", 1) for host in hosts)
        form_of_host = array("q", [forms.setdefault(form, len(forms)) for form in with_form])
        return cls(
            text_id("\n".join(" ".join(sorted(names)) for names in by_follow)),
            list(forms),
            sorted({f"{origin_of(seed)}/" for seed in seeds}) if settings.site_connections else [],
            form_of_host,
            *map(TextSet.of, (seeds, hosts, domains, prefixes)),
        )

    def seed_origin(self, host: str) -> str | None:
        place = self.hosts.place(host)
        return None if place is None else self.origin_forms[self.form_of_host[place]].replace("{}", host)

    def to_bytes(self) -> bytes:
        arrays = [self.form_of_host, *(part.ids for part in (self.seeds, self.hosts, self.domains, self.prefixes))]
        head = json.dumps([self.id, self.origin_forms, self.home_pages, list(map(len, arrays))])
        return b"".join([head.encode(), b"\n", *arrays])

    @classmethod
    def from_bytes(cls, content: bytes) -> "Roots":
        head, _, rest = content.partition(b"\n")
        identity, origin_forms, home_pages, lengths = json.loads(head)
        numbers, arrays = array("q", rest), []
        for length in lengths:
            arrays.append(numbers[:length])
            del numbers[:length]
        return cls(identity, origin_forms, home_pages, arrays[0], *map(TextSet, arrays[1:]))


def path_of(url: str) -> str:
    return url[len(origin_of(url)) :]
