"""URLs as a browser resolves them (WHATWG), less what does not name the page: fragments, logins, sessions, tracking."""

import codecs
import re
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote

import can_ada
from can_ada import parse

MAX_LENGTH = 32_768  # beyond this, text is no URL at all; frontier.traps refuses shorter ones with a reason

# Validity. The parser has already judged addresses, ports and international names.
_HOST = r"(?:[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63}){0,126}\.?|\[[0-9a-f:]+\])"
_VALID = re.compile(rf"https?://{_HOST}(?::[1-9][0-9]{{0,4}})?/").match
_LOGIN = re.compile(r"^(https?://)[^/]*@")

_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sessionid)=[^/;]*|/\((?:[a-z]\([\w-]{20,}\))+\)(?=/)", re.I)
_NOISE = re.compile(
    r"""(?:amp;)?(?:
        (?:utm_\w+|gclid|gclsrc|gad_source|gad_campaignid|gbraid|wbraid|dclid|srsltid|fbclid|msclkid|yclid|twclid
          |ttclid|igshid|li_fat_id|mc_cid|mc_eid|mkt_tok|_ga|_gl|_hsenc|_hsmi|__hstc|__hssc|__hsfp|_openstat
          |(?:pk|mtm)_(?:campaign|source|medium|kwd|keyword|content|cid)|vero_id|oly_anon_id|oly_enc_id
          |jsessionid|phpsessid|aspsessionid[a-z]*|asp\.net_sessionid|cfid|cftoken|oscsid|zenid)(?:=.*)?
        # These names also number real pages (a conference's sessions), so the value must look like a token.
        |(?:sid|sess|sessid|session|sessionid|session_id)=(?=[a-z]*[0-9])(?=[0-9]*[a-z])[0-9a-z]{24,}
    )""",
    re.I | re.X,
).fullmatch

# Relative references that resolve by concatenation: no dot segment, escape, query or scheme.
_PLAIN = re.compile(r"/?(?:[\w~+,=@-][\w~+,=@.-]*+/?)*+(?:#.*)?", re.ASCII).fullmatch
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SAFE_IN_QUERY = "!$%&()*+,/:;=?@[\\]^`{|}"
_REMEMBERED_LINKS = 50_000
_REMEMBERED_LENGTH = 400


def normalise(url: str, base: str | None = None) -> str | None:
    """The one spelling under which a URL is stored, or None if it is not a valid http(s) URL."""
    try:
        return _tidy((parse(url) if base is None else parse(base) + url).href)
    except ValueError:
        return None
    except TypeError:  # how the parser refuses lone surrogates
        if not _SURROGATE.search(url + (base or "")):
            raise
        return normalise(_SURROGATE.sub("\ufffd", url), base and _SURROGATE.sub("\ufffd", base))


def _tidy(href: str) -> str | None:
    if "#" in href:
        href = href[: href.index("#")]
    if "@" in href:
        href = _LOGIN.sub(r"\1", href)
    if len(href) > MAX_LENGTH or not _VALID(href):
        return None
    address, mark, query = href.partition("?")
    if query:
        kept = [pair for pair in query.split("&") if not _NOISE(pair)]
        if len(kept) <= query.count("&"):
            query = "&".join(kept)
            mark = "?" if query else ""
            href = address + mark + query
    if ";" in address or "(" in address:
        address, removed = _PATH_SESSION.subn("", address)
        if removed:  # what is left may be a dot segment
            return None if _PATH_SESSION.search(address) else normalise(address + mark + query)
    return href


class _Memory:
    """Links already resolved, by the origin or folder that they depend on: a site's pages share most of theirs."""

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, str]] = {}
        self.size = 0

    def of(self, folder: str) -> dict[str, str]:
        if self.size > _REMEMBERED_LINKS:
            self._folders, self.size = {}, 0
        self.size += 0 if folder in self._folders else 1 + len(folder) // _REMEMBERED_LENGTH
        return self._folders.setdefault(folder, {})


_memory = _Memory()


class Resolver:
    """Resolves the links of one page. `charset` is the page's: browsers encode a query in it."""

    __slots__ = ("_base", "_codec", "_folder", "_in_folder", "_on_site", "_origin", "_own")

    def __init__(self, base: str, charset: str | None = None) -> None:
        self._own = normalise(base)
        self._base = self._own or base
        self._codec = _query_codec(charset) if charset else None
        self._origin = origin_of(self._own) if self._own else ""
        self._folder = folder_of(self._own) if self._own else ""
        self._on_site = _memory.of(self._origin) if self._own else {}
        self._in_folder = _memory.of(self._folder) if self._own else {}

    def __call__(self, href: str) -> str | None:
        return self._on_site.get(href) or self._in_folder.get(href) or self._resolve(href)

    def _resolve(self, href: str) -> str | None:
        if not href or href[0] == "#":
            return self._own
        if self._own and len(href) <= _REMEMBERED_LENGTH and _PLAIN(href):
            url: str | None = (self._origin if href[0] == "/" else self._folder) + href.partition("#")[0]
        elif href.isascii():
            url = normalise(href, self._base)
            if href[0] <= " " or href[0] == "?" or (":" in href and not href.startswith(("https://", "http://"))):
                return url  # it may depend on more than the folder
        else:
            return normalise(_encode_query(href, self._codec) if self._codec else href, self._base)
        if url and len(url) + len(href) <= _REMEMBERED_LENGTH:
            (self._on_site if href.startswith(("/", "https://", "http://")) else self._in_folder)[href] = url
            _memory.size += 1
        return url


@lru_cache(maxsize=256)
def _query_codec(charset: str) -> str | None:
    try:
        name = codecs.lookup(charset).name
        "".encode(name)
    except (LookupError, ValueError):
        return None
    return None if name.startswith("utf") else name


def _encode_query(href: str, codec: str) -> str:
    def escape(run: re.Match[str]) -> str:
        try:
            return quote(run[0].encode(codec), _SAFE_IN_QUERY)
        except UnicodeError:
            if len(run[0]) == 1:
                return f"%26%23{ord(run[0])}%3B"
            return "".join(_NON_ASCII.sub(escape, character) for character in run[0])

    address, mark, query = href.partition("?")
    return address + mark + _NON_ASCII.sub(escape, query)


def host_of(url: str) -> str:
    """Without the port; an IPv6 address keeps its brackets."""
    authority = url.split("/", 3)[2]
    return authority if ":" not in authority or authority[-1] == "]" else authority[: authority.rindex(":")]


def origin_of(url: str) -> str:
    end = url.find("/", 8)
    return url if end < 0 else url[:end]


def folder_of(url: str) -> str:
    """The URL up to the last slash of its path."""
    address = url.partition("#")[0].partition("?")[0]
    return address[: address.rindex("/") + 1]


def parse_host(text: str) -> str | None:
    """The host name in a name, address or URL as someone typed it."""
    text = text.strip()
    if "://" not in text:
        is_bare_ipv6 = text.count(":") > 1 and "[" not in text
        text = f"http://[{text}]" if is_bare_ipv6 else f"http://{text}"
    url = normalise(text)
    return url and host_of(url)


@lru_cache(maxsize=100_000)
def registered_domain(host: str) -> str:
    """The name that someone registered. An address, or a name that has none, stands for itself."""
    if host[-1:] == "]" or "." not in host or host.rpartition(".")[2].isdigit():
        return host
    return _suffixes().privatesuffix(host) or host


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def resolve(reference: str, base: str) -> str | None:
    """The URL as a browser would send it, with its session id and tracking parameters."""
    try:
        url = can_ada.parse(base) + reference
    except ValueError:
        return None
    return url.origin + url.pathname + url.search if url.protocol in ("http:", "https:") else None
