"""Robots directives, as a meta tag or an X-Robots-Tag header gives them."""

import re

from crawlround.parse.model import ParsedPage

_TAKE_A_VALUE = {"unavailable_after", "max-snippet", "max-image-preview", "max-video-preview"}
_OPT_OUTS = ("noai", "noimageai")
_WORD = re.compile(r"([\w*./-]++)(\s*+:)?")


def apply_robots(parsed: ParsedPage, value: str, robots_name: str) -> None:
    """Obeys one tag's or header's value. Call it once the draft has its links.

    `name:` addresses what follows it to that crawler alone.
    """
    addressed = True
    takes_value = False
    said = set()
    for word, colon in _WORD.findall(value.lower()):
        if colon and word not in _TAKE_A_VALUE and word[0] not in "0123456789":
            addressed = word in (robots_name.lower(), "robots", "*")
        elif addressed and not (takes_value and word == "none"):
            said.add(word)
        takes_value = bool(colon) and word in _TAKE_A_VALUE
    if said & {"noindex", "none"} and parsed.verdict in ("document", "shell"):
        parsed.verdict, parsed.reason = "noindex", "the page says noindex"
    if said & {"nofollow", "none"}:
        parsed.nofollow = list(range(len(parsed.links)))
        parsed.sources = []
    parsed.opt_out.extend(signal for signal in _OPT_OUTS if signal in said and signal not in parsed.opt_out)
