"""Which URLs belong to a crawl."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from crawlround.config import model
from crawlround.config.imports import import_object
from crawlround.errors import CrawlError
from crawlround.ids import text_id
from crawlround.web.urls import folder_of, host_of, origin_of, registered_domain


def is_twin(seed_url: str, target_url: str) -> bool:
    """Whether two URLs are on the same host, but for `www.`."""
    return host_of(seed_url).removeprefix("www.") == host_of(target_url).removeprefix("www.")


@dataclass(slots=True)
class _Rules:
    key: str  # where the crawl file sets them
    follow: str
    max_depth: int | None
    include: list[re.Pattern[str]]
    exclude: list[re.Pattern[str]]
    filters: list[str]

    @classmethod
    def of(cls, key: str, scope: model.Scope) -> "_Rules":
        include, exclude = ([re.compile(pattern) for pattern in rule] for rule in (scope.include, scope.exclude))
        return cls(key, scope.follow, scope.max_depth, include, exclude, scope.filters)


class Scope:
    """An alias is a pair of a URL and the seed that redirected to it. Scheme and port play no part."""

    def __init__(self, settings: model.Settings, seeds: list[str], aliases: Iterable[tuple[str, str]] = ()) -> None:
        self._folder = settings.folder
        self._filters: dict[str, Callable[[str], object]] = {}
        self._rules = _Rules.of("scope", settings.scope)
        self._site_rules = {
            host: _Rules.of(f"sites.{host}.scope", settings.site(host).scope)
            for host, site in settings.sites.items()
            if site.scope.model_fields_set
        }
        follows = {rules.follow for rules in (self._rules, *self._site_rules.values())}
        roots = [(host_of(seed), seed) for seed in seeds]
        roots += [(host_of(url), seed) for url, seed in aliases if is_twin(seed, url)]
        self._hosts = {host for host, _ in roots} if "host" in follows else set()
        self._domains = {registered_domain(host) for host, _ in roots} if "domain" in follows else set()
        self._prefixes = {host + _path(folder_of(seed)) for host, seed in roots} if "prefix" in follows else set()
        self.roots_id = text_id(
            "\n".join(" ".join(sorted(names)) for names in (self._hosts, self._domains, self._prefixes))
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_filters": {}}  # another process finds them by their import paths

    def refusal(self, url: str, depth: int) -> str | None:
        """The rule that leaves a normalised URL out, if one does."""
        host = host_of(url)
        rules = self._site_rules.get(host, self._rules)
        if outside := self._outside(url, host, rules.follow):
            return f"out of scope: {outside} ({rules.key}.follow: {rules.follow})"
        if rules.max_depth is not None and depth > rules.max_depth:
            return f"out of scope: deeper than {rules.key}.max_depth ({rules.max_depth})"
        for pattern in rules.exclude:
            if pattern.search(url):
                return f"out of scope: matches {rules.key}.exclude ({pattern.pattern})"
        if rules.include and depth > 0 and not any(pattern.search(url) for pattern in rules.include):
            return f"out of scope: matches nothing in {rules.key}.include"
        for path in rules.filters:
            if reason := self._ask(path, url):
                return f"out of scope: {reason} ({rules.key}.filters: {path})"
        return None

    def _outside(self, url: str, host: str, follow: str) -> str | None:
        if follow == "host":
            return None if host in self._hosts else "not on a seed's host"
        if follow == "domain":
            return None if registered_domain(host) in self._domains else "not in a seed's domain"
        if follow == "prefix":
            prefix = host
            for segment in _path(folder_of(url)).split("/")[:-1]:
                prefix += segment + "/"
                if prefix in self._prefixes:
                    return None
            return "not under a seed's folder"
        return None

    def _ask(self, path: str, url: str) -> str | None:
        if path not in self._filters:
            self._filters[path] = import_object(path, self._folder)
        # A faulty filter stops the round: taking the fault for a refusal would drop pages from the corpus.
        try:
            reason = self._filters[path](url)
        except Exception as error:
            raise CrawlError(f"scope.filters: {path} failed on {url}: {error!r}") from error
        if reason is None or isinstance(reason, str):
            return reason
        raise CrawlError(f"scope.filters: {path} returned {reason!r}. Return None to keep a URL, or a reason as text.")


def _path(url: str) -> str:
    return url[len(origin_of(url)) :]
