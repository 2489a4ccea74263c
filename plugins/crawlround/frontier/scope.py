"""Which URLs belong to a crawl."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from crawlround.config import model
from crawlround.config.imports import import_object
from crawlround.config.twins import twin_of, written_key
from crawlround.errors import CrawlError
from crawlround.frontier.focus.examples import example_forms
from crawlround.frontier.patterns import Patterns
from crawlround.frontier.roots import Roots, path_of
from crawlround.web.file_types import FileTypes
from crawlround.web.urls import host_of, origin_of, registered_domain


@dataclass(slots=True)
class _Rules:
    key: str  # where the crawl file sets them
    follow: str
    max_depth: int | None
    include: Patterns
    exclude: Patterns
    filters: list[str]
    follow_only: Patterns
    obeys_nofollow: bool

    @classmethod
    def of(cls, key: str, scope: model.Scope) -> "_Rules":
        include = Patterns(f"{key}.include", scope.include and scope.include + scope.follow_only)
        exclude, follow_only = (
            Patterns(f"{key}.exclude", scope.exclude),
            Patterns(f"{key}.follow_only", scope.follow_only),
        )
        return cls(
            key, scope.follow, scope.max_depth, include, exclude, scope.filters, follow_only, scope.nofollow == "obey"
        )


class Scope:
    """An alias is a pair of a URL and the seed that redirected to it. Scheme, port and `www.` play no part."""

    def __init__(
        self, settings: model.Settings, seeds: list[str] | Roots, aliases: Iterable[tuple[str, str]] = ()
    ) -> None:
        self._folder = settings.folder
        self._filters: dict[str, Callable[[str], object]] = {}
        self._rules = _Rules.of("scope", settings.scope)
        self._site_rules = {
            host: _Rules.of(f"sites.{written_key(settings.sites, host)}.scope", settings.site(host).scope)
            for host, site in settings.sites.items()
            if site.scope.model_fields_set
        }
        limits = (rules.max_depth for rules in (self._rules, *self._site_rules.values()))
        self._least_max_depth = min((limit for limit in limits if limit is not None), default=math.inf)
        self.roots = seeds if isinstance(seeds, Roots) else Roots.of(settings, seeds, aliases)
        self._skipped_types = FileTypes(settings.fetch.skip_types)
        self._examples = example_forms(settings)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_filters": {}}  # another process finds them by their import paths

    def refusal(self, url: str, depth: int) -> str | None:
        """The rule that leaves a normalised URL out, if one does. An example of the focus is always let in."""
        return None if url in self._examples else self._refusal(url, depth)

    def _refusal(self, url: str, depth: int) -> str | None:
        host = host_of(url)
        host = self._stands_for(host) or host
        rules = self._rules_for(url)
        if outside := self._outside(url, host, rules.follow):
            return f"out of scope: {outside} ({rules.key}.follow: {rules.follow})"
        if rules.max_depth is not None and depth > rules.max_depth:
            return f"out of scope: deeper than {rules.key}.max_depth ({rules.max_depth})"
        if pattern := rules.exclude.first_match(url):
            return f"out of scope: matches {rules.key}.exclude ({pattern})"
        if depth > 0 and rules.include and not rules.include.first_match(url):
            return f"out of scope: matches nothing in {rules.key}.include"
        if self._skipped_types and depth > 0 and (entry := self._skipped_types.by_name(url)):
            return f"out of scope: its extension is in fetch.skip_types ({entry})"
        for path in rules.filters:
            if reason := self._ask(path, url):
                return f"out of scope: {reason} ({rules.key}.filters: {path})"
        return None

    def may_be_too_deep(self, depth: int) -> bool:
        """For a URL of any host."""
        return depth > self._least_max_depth

    def only_followed(self, url: str) -> str | None:
        """The rule by which a page's links are followed but the page is not kept, if one applies."""
        if url in self._examples and (refusal := self._refusal(url, 0)):
            return f"read only for focus.examples, and {refusal}"
        rules = self._rules_for(url)
        found = rules.follow_only.first_match(url)
        return f"matches {rules.key}.follow_only ({found})" if found else None

    def obeys_nofollow(self, url: str) -> bool:
        """Whether `nofollow` counts on this page."""
        return self._rules_for(url).obeys_nofollow

    def seed_origin_for(self, url: str) -> str | None:
        """If the URL is in scope only as a seed's host with or without `www.`, that seed's origin."""
        twin = self._stands_for(host_of(url))
        return self.roots.seed_origin(twin) if twin and self._rules_for(url).follow in ("host", "prefix") else None

    def as_seeds_spell(self, page: str, links: Sequence[str]) -> Sequence[str]:
        """Where a site answers both with and without `www.`, one stray link would have it crawled twice."""
        if not (origin := self.seed_origin_for(page)):
            return links
        twin = f"{origin_of(page)}/"
        return [origin + url[len(twin) - 1 :] if url.startswith(twin) else url for url in links]

    def _stands_for(self, host: str) -> str | None:
        if host in self.roots.hosts:
            return None
        twin = twin_of(host)
        return twin if twin and twin in self.roots.hosts else None

    def _rules_for(self, url: str) -> _Rules:
        if not self._site_rules:
            return self._rules
        return self._site_rules.get(host_of(url), self._rules)

    def _outside(self, url: str, host: str, follow: str) -> str | None:
        if follow == "host":
            return None if host in self.roots.hosts else "not on a seed's host"
        if follow == "domain":
            return None if registered_domain(host) in self.roots.domains else "not in a seed's domain"
        if follow == "prefix":
            prefix = host
            for segment in path_of(url).partition("?")[0].split("/"):  # the last too: /docs is the folder /docs/
                prefix += segment + "/"
                if prefix in self.roots.prefixes:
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
