"""robots.txt as RFC 9309 defines it. Protego matches the paths; it picks groups differently, so that is done here."""

import math
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from protego import Protego

from crawlround.config.model import DAY
from crawlround.parse.usage import refused_by_signal, refused_by_usage
from crawlround.web.messages import target_of

SIZE_LIMIT = 512 * 1024

_LINE = re.compile(r"[ \t]*(user[- ]?agent|[a-z-]+)(?:[ \t]*:|[ \t]+)[ \t]*(.*)", re.IGNORECASE | re.ASCII)
_BYTE_ORDER_MARK = re.compile(rb"\xef(\xbb\xbf?)?")
# No-break spaces around a key or value come with rules that were copied from a web page.
_PASTED_SPACE = re.compile(rb"(?<![^\s:])(?:\xc2\xa0)++|\xc2\xa0(?![^\s:])")
_ESCAPED_DELIMITER = re.compile(r"%(3F|23|26|3D|3B|2B)", re.IGNORECASE)  # ? # & = ; +
_PRODUCT = re.compile(r"[\w.-]*", re.ASCII)
_VERSION = re.compile(r"[^a-z_-].*")
_AGENT = {"user-agent", "useragent", "user agent"}
_DISALLOW = {"disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw"}
_PREFERENCES = {"content-signal": refused_by_signal, "content-usage": refused_by_usage}


class PathPattern:
    """The start of a path, in which `*` is any text and a final `$` is the end."""

    def __init__(self, text: str) -> None:
        self.text = unquote(text if text.startswith(("/", "*")) else f"/{text}")
        self._pieces = (self.text[:-1] if self.text.endswith("$") else f"{self.text}*").split("*")

    def matches(self, url: str) -> bool:
        path, (first, *others) = unquote(target_of(url)), self._pieces
        if not others or not path.startswith(first):
            return path == first
        at = len(first)
        for piece in others[:-1]:
            if (found := path.find(piece, at)) < 0:
                return False
            at = found + len(piece)
        return path[at:].endswith(others[-1])


@dataclass(slots=True)
class _Group:
    agents: set[str] = field(default_factory=set)
    rules: list[str] = field(default_factory=list)
    # Lines outside the standard do not end a run of User-agent lines, so each notes the agents named before it.
    extras: list[tuple[str, str, frozenset[str]]] = field(default_factory=list)


class Rules:
    """What one robots.txt says to one crawler."""

    def __init__(self, body: bytes, name: str) -> None:
        self.sitemaps: list[str] = []
        groups = self._read(body)
        name = name.lower()
        if not any(name in group.agents for group in groups):
            # The standard's names have only letters, "-" and "_": to it, a group for "bot" is one for "bot2".
            plain = _VERSION.sub("", name)
            name = plain if plain and any(plain in group.agents for group in groups) else "*"
        rules = [rule for group in groups if name in group.agents for rule in group.rules]
        self._rules = rules
        self._matcher = Protego.parse("\n".join(["User-agent: *", *rules])) if rules else None
        extras = [(key, value, agents) for group in groups for key, value, agents in group.extras]
        delays = [_seconds(value) for key, value, agents in extras if key == "crawl-delay" and name in agents]
        self.crawl_delay = max(delays, default=0.0)
        self._preferences: dict[str, list[tuple[PathPattern, str]]] = {}
        for kind in _PREFERENCES:
            lines = [(value, agents) for key, value, agents in extras if key == kind and value]
            own = [value for value, agents in lines if name in agents]
            if values := own or [value for value, agents in lines if not agents]:
                self._preferences[kind] = list(map(_with_its_path, values))

    def refused_uses(self, url: str) -> list[str]:
        """By the lines Content-Signal and Content-Usage. Of each, those with the longest matching path count."""
        refused = []
        for kind, lines in self._preferences.items():
            matching = [(len(path.text), value) for path, value in lines if path.matches(url)]
            longest = max((length for length, _ in matching), default=0)
            refused += _PREFERENCES[kind](", ".join(value for length, value in matching if length == longest))
        return list(dict.fromkeys(refused))

    def allows(self, url: str) -> bool:
        if self._matcher is None or self._matcher.can_fetch(_marked(url), "*"):
            return True
        return url.split("/", 3)[3:] == ["robots.txt"]  # as RFC 9309 says, and Protego only since 0.7

    def line_against(self, url: str) -> str | None:
        """The rule that forbids a URL: of those that match it, the longest."""
        if self.allows(url):
            return None
        disallowing = (rule for rule in self._rules if rule.startswith("Disallow"))
        return max((rule for rule in disallowing if not Rules._alone(rule).allows(url)), key=len, default=None)

    @staticmethod
    def _alone(rule: str) -> "Rules":
        return Rules(f"User-agent: *\n{rule}".encode(), "*")

    def _read(self, body: bytes) -> list[_Group]:
        groups = [_Group()]  # the first holds what stands before any User-agent line
        for key, value in _fields(body):
            group = groups[-1]
            if key in _AGENT:
                if group.rules or len(groups) == 1:
                    groups.append(_Group())
                groups[-1].agents.update(_agent(name.strip()) for name in value.partition("(")[0].split(","))
            elif key == "allow" or key in _DISALLOW:
                group.rules.append(f"{'Allow' if key == 'allow' else 'Disallow'}: {_marked(value)}")
            elif key in ("sitemap", "site-map") and value:
                self.sitemaps.append(value)
            elif key in ("crawl-delay", *_PREFERENCES) and len(group.extras) < 100:
                group.extras.append((key, value, frozenset(group.agents)))
        return groups


def _with_its_path(value: str) -> tuple[PathPattern, str]:
    path, *rest = value.split(None, 1) if value.startswith(("/", "*")) else ("/", value)
    return PathPattern(path), "".join(rest)


def _marked(text: str) -> str:
    """An escaped delimiter is not that delimiter. Protego would undo the escape, so it gets a spelling of its own."""
    return _ESCAPED_DELIMITER.sub(lambda escape: f"%00{escape[1].upper()}", text) if "%" in text else text


def _fields(body: bytes) -> list[tuple[str, str]]:
    if body[:2] in (b"\xff\xfe", b"\xfe\xff"):
        body = body.decode("utf-16", "replace").encode()
    if mark := _BYTE_ORDER_MARK.match(body):
        body = body[mark.end() :]
    if b"\xc2\xa0" in body:
        body = _PASTED_SPACE.sub(b" ", body)
    # Other bytes are escaped as they are in a URL, whatever charset they were meant in.
    text = re.sub(rb"[^\t\r\n -~]", lambda odd: b"%%%02X" % odd[0][0], body).decode("ascii")
    matches = (_LINE.match(line.partition("#")[0]) for line in text.splitlines())
    return [(match[1].lower(), match[2].strip()) for match in matches if match]


def _agent(value: str) -> str:
    if value.split(None, 1)[:1] == ["*"]:
        return "*"
    product = _PRODUCT.match(value)
    return product[0].lower() if product else ""


def _seconds(value: str) -> float:
    try:
        seconds = float(value.replace(",", ".").rstrip("s "))
    except ValueError:
        return 0.0
    return min(seconds, DAY) if math.isfinite(seconds) and seconds > 0 else 0.0
