"""Recognises a served page whose main content ends in a "load more" control."""

import re
from collections.abc import Iterator
from html import unescape

from selectolax.lexbor import LexborNode

from crawlround.parse.html.fields import text_of
from crawlround.parse.html.limits import parse, within_limits
from crawlround.render.words import asks_for_more

# Looking for a literal is many times faster than looking for a pattern.
_SIGNS = ("<button", "<BUTTON", 'href="#"', "href='#'", "href=#", "javascript:", "role=", "onclick=", "-more", "More")
_TAG = re.compile(r"""<(?:[^<>"']++|"[^"]{0,5000}+"|'[^']{0,5000}+'){1,100}+>""")
_LABEL = re.compile(r"(?:\s*+<(?!/(?:a|button|div)>)[^<>]*+>){0,12}([^<>]{2,200})<")
_CONTROLS = "button, [role=button], [onclick], a[href='#'], a[href^='javascript:'], [class*=more i]:not([href])"
_BESIDE = "nav, aside, dialog, [role=navigation], [role=complementary], [role=dialog], [role=contentinfo], [hidden]"
_MAIN = "main, [role=main]"
_MOST_CONTROLS = 2_000
_SMALL_PRINT = 300  # characters that may follow the control


def ends_in_load_more(html: str) -> bool:
    if not any(map(asks_for_more, _labels(html))) or not re.search("<script|onclick=", html, re.I):
        return False
    tree = parse(within_limits(html.encode(errors="replace"))[0])
    for node in tree.css(f"{_BESIDE}, :is(header, footer):not(:is({_MAIN}, article, section) *)"):
        node.decompose(recursive=False)
    has_main = tree.css_first(_MAIN) is not None
    controls = [node for node in tree.css(_CONTROLS)[-_MOST_CONTROLS:] if asks_for_more(text_of(node, 200))]
    return any(_can_be_pressed(node) and _is_last(node, has_main) for node in controls[-10:])


def _labels(html: str) -> Iterator[str]:
    """The text that follows what may be a control's tag. This rules out most pages without parsing them."""
    for sign in _SIGNS:
        at = -1
        for _ in range(_MOST_CONTROLS):
            if (at := html.find(sign, at + 1)) < 0:
                break
            start = html.rfind("<", max(at - 1000, 0), at + 1)
            if (end := _TAG.match(html, start if start >= 0 else at)) and (label := _LABEL.match(html, end.end())):
                yield unescape(label[1])


def _ancestors(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def _can_be_pressed(control: LexborNode) -> bool:
    """A link is followed without a browser, a form is never sent, and a fold's content is served with it."""
    attributes, is_button = control.attributes, control.tag == "button"
    if {"disabled", "aria-haspopup", "aria-expanded"} & attributes.keys():
        return False
    if is_button and attributes.get("type") != "button" and any(node.tag == "form" for node in _ancestors(control)):
        return False
    links = [node.attributes.get("href") for node in (*_ancestors(control), *control.css("a")) if node.tag == "a"]
    return all(not href or href.startswith(("#", "javascript:")) for href in links)


def _is_last(control: LexborNode, has_main: bool) -> bool:
    following = 0
    for node in _ancestors(control):
        if has_main and (node.tag == "main" or node.attributes.get("role") == "main"):
            break
        sibling = node.next
        while sibling is not None and following <= _SMALL_PRINT:
            if sibling.is_text_node:
                following += len((sibling.text_content or "").strip())
            elif sibling.is_element_node and sibling.tag not in ("script", "style", "template", "noscript"):
                following += len(text_of(sibling, _SMALL_PRINT + 1))
            sibling = sibling.next
    return following <= _SMALL_PRINT
