"""What an address says about logging in and out. An article on the subject must not pass for the real thing."""

import re
import unicodedata
from urllib.parse import unquote_plus

from crawlround.config.model import Settings
from crawlround.web.messages import target_of

_SUFFIX = re.compile(r"\.(?:php\d?|aspx?|as[hm]x|axd|jspx?|jspa|jsf|do|action|cgi|cfm|pl|py|[sx]?html?|md)$")
_ARTICLES = re.compile(
    r"help(?:center|centre)?|hc|docs?|documentation|faqs?|kb|knowledge(?:base)?|(?:user)?guides?|manuals?|handbook"
    r"|tutorials?|howtos?|articles?|posts?|stories|tags?|category|categories|topics?|threads?|questions|glossary"
    r"|(?:api)?reference|learn|lessons?|(?:19|20)\d\d|hilfe|anleitung(?:en)?|artikel|aide|ayuda|ajuda|aiuto|guias?|pomoc"
)
# These hold articles, but are also where applications with a login of their own are installed.
_ARTICLES_OR_APPLICATION = re.compile(r"blogs?|wiki|support|news")
_CREDENTIALS = ("authorization", "cookie")


def has_login(settings: Settings, host: str) -> bool:
    """Whether requests to a host may belong to a session: by `login`, or by `fetch.headers`."""
    site = settings.sites.get(host)
    if site and site.login:
        return True
    headers = settings.fetch.headers | site.fetch.headers if site else settings.fetch.headers
    return any(name.lower() in _CREDENTIALS or not isinstance(value, str) for name, value in headers.items())


def folded(text: str) -> str:
    """Only the letters and digits, in lower case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))


def any_of(phrases: str) -> str:
    """A pattern for folded text, from phrases with commas between them."""
    return f"(?:{'|'.join(map(folded, phrases.split(',')))})"


class Address:
    def __init__(self, url: str) -> None:
        path, _, query = target_of(url).partition("?")
        self.segments = [unquote_plus(part.partition(";")[0]) for part in path.split("/") if part] or [""]
        self.names = [name_of(segment) for segment in self.segments]
        pairs = (pair.partition("=") for pair in re.split("[&;]", query) if pair)
        self.parameters = [(unquote_plus(key), unquote_plus(value)) for key, _, value in pairs]

    @property
    def is_among_articles(self) -> bool:
        return holds_articles(self.names[:-1])

    @property
    def may_be_among_articles(self) -> bool:
        return self.is_among_articles or any(map(_ARTICLES_OR_APPLICATION.fullmatch, self.names[:-1]))


def name_of(segment: str) -> str:
    return folded(_SUFFIX.sub("", segment.lower()))


def holds_articles(folders: list[str]) -> bool:
    return any(map(_ARTICLES.fullmatch, folders))
