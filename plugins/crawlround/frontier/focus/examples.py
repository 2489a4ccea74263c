"""The pages that `focus.examples` names."""

from crawlround.config.model import Settings
from crawlround.config.twins import twin_of
from crawlround.web.urls import host_of, normalise


def example_urls(settings: Settings) -> list[str]:
    written = settings.focus.examples if settings.focus else []
    return list(dict.fromkeys(url for url in map(normalise, written) if url))


def example_forms(settings: Settings) -> frozenset[str]:
    """Each also with the other scheme, `www.` or final slash, to which sites commonly redirect."""
    forms = set()
    for url in example_urls(settings):
        host, rest = host_of(url), url.partition("://")[2].removesuffix("/")
        for name in (host, twin_of(host) or host):
            address = rest.replace(host, name, 1)
            forms |= {f"{scheme}://{address}{end}" for scheme in ("http", "https") for end in ("", "/")}
    return frozenset(forms)
