"""Raised and lowered text, icons and pictures: what a page says by other means than words in a row."""

import re

from crawlround.parse.html import rule as r
from crawlround.parse.html.names import group, words_of
from crawlround.parse.html.rule import INDEX, Element, Rule
from crawlround.parse.text import kinds

CENTS = group("cents cent fraction decimal decimals")

_SHORT = 40  # bytes
_ICON_WIDTH = 32  # pixels
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|[oaºª]")
_SIMPLE = re.compile(r"[-+−–]?(?:\d+(?:\.\d+)?|\w+)[-+−]?")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_ICON_NAMES = group("icon icons fa fas far bi glyphicon octicon lucide symbols emoji twemoji")
_YES, _NO = group("check checkmark tick yes done"), group("times xmark cross close no")
_CROSS = re.compile(r"(?:lucide|bi|icon)-x\b")
_NOTE = re.compile("note|tip|important|warning|caution", re.I)
_LOGO = re.compile(r"\blogo\b", re.I)
_LABELS = ("alt", "aria-label", "title")


def read_superscript(element: Element, rule: Rule, words: frozenset[str]) -> None:
    """An exponent is written 10^6, and a footnote's mark [1]."""
    text = element.text
    if text is None:
        rule.ask(_SHORT)
    elif element.context & r.IN_NOTE_MARK or (text and text[0] in "[("):
        rule.context |= r.IN_NOTE_MARK
    elif (not text or text in ("TM", "SM") or (text != r.TOO_LONG and not any(map(str.isalnum, text)))) or (
        element.before == r.DIGIT and _ORDINAL.fullmatch(text)
    ):
        pass
    elif element.inside & r.HAS_LINK or words & {"footnote", "reference", "ref", "fn"}:
        as_note_mark(rule)
    elif _is_cents(element, words):
        rule.before = "."
    elif _SIMPLE.fullmatch(text):
        rule.before = "^"
        rule.gap = r.SPACE if element.before in (r.NOTHING, r.BLANK) else 0
    else:
        rule.before, rule.after = "^(", ")"


def as_note_mark(rule: Rule) -> None:
    rule.before, rule.after, rule.context = "[", "]", rule.context | r.IN_NOTE_MARK


def read_cents(element: Element, rule: Rule, words: frozenset[str]) -> None:
    """A shop's style sheet sets them apart, in place of a point."""
    if element.text is None:
        rule.ask(2)
    elif _is_cents(element, words):
        rule.before = "."
    else:
        rule.gap = r.SOFT_GAP


def _is_cents(element: Element, words: frozenset[str]) -> bool:
    return element.before == r.DIGIT and (element.text or "").isdigit() and bool(words & CENTS)


def read_subscript(element: Element, rule: Rule) -> None:
    """CO2, log₂ and x_i."""
    text = element.text
    if text is None:
        rule.ask(_SHORT)
    elif element.before in (r.NOTHING, r.BLANK) or not text or (text.isdigit() and element.before == r.UPPER):
        pass
    elif text.isdigit() and element.before != r.DIGIT:
        rule.say(text.translate(_SUBSCRIPTS))
    else:
        rule.before, rule.after = ("_", "") if _SIMPLE.fullmatch(text) else ("_(", ")")


def is_icon(element: Element, words: frozenset[str]) -> bool:
    """Whether it may be one."""
    attributes = element.attributes
    if element.tag == "svg" or attributes.get("role") == "img":
        return True
    is_labelled = element.context & r.IN_CELL and ("aria-label" in attributes or "title" in attributes)
    return element.tag in ("i", "span") and bool(is_labelled or words & _ICON_NAMES or words & (_YES | _NO))


def read_icon(element: Element, rule: Rule, words: frozenset[str]) -> bool:
    """An icon says its label, or is a tick or a cross. False if the element is no icon after all."""
    attributes, context, text = element.attributes, element.context, element.text
    if text is None:
        rule.ask(_SHORT, *_LABELS)
        return True
    is_ligature = "material" in words and text != r.TOO_LONG  # a font draws its text, like "check_circle"
    if not is_ligature and element.tag != "svg" and (text or element.inside):
        return False
    label = attributes.get("aria-label") or attributes.get("title")
    if element.tag == "svg" and text != r.TOO_LONG:
        label = label or text
    words = words | words_of(text) if is_ligature else words
    words = words | {"cross"} if _CROSS.search(attributes.get("class", "")) else words
    is_tool = context & (r.IN_LINK | r.IN_CONTROL | r.IN_HEADING | r.IN_NAVIGATION)
    starts_item = context & r.IN_LIST and element.before == r.NOTHING
    if label and context & r.IN_NOTE and "icon" in words and element.before == r.NOTHING and _NOTE.fullmatch(label):
        rule.say(label)
    elif label and (context & r.IN_CELL or (not is_tool and (starts_item or element.before != r.NOTHING))):
        rule.say(label).gap = r.SPACE
    elif words & (_YES | _NO) and (context & r.IN_CELL or (starts_item and not is_tool)):
        rule.say("✓" if words & _YES else "✗").gap = r.SPACE
    else:
        rule.mute()
    return True


def read_picture(element: Element, rule: Rule, words: frozenset[str]) -> None:
    """Its alt text is text only where it stands for words: in a cell, as a formula, or as a small sign in a line."""
    attributes, context = element.attributes, element.context
    width = attributes.get("width", "").removesuffix("px")
    is_small = bool(words & _ICON_NAMES) or (width.isdecimal() and int(width) <= _ICON_WIDTH)
    is_formula = bool(words & {"math", "latex", "tex"})
    if "alt" not in attributes and not context & r.IN_FIGURE:
        return
    if element.text is None and not context & (r.IN_NAVIGATION | r.IN_FOOTER | r.IN_NOSCRIPT):
        rule.ask(0, "alt")
        return
    alt = attributes.get("alt", "").strip()
    in_line = element.before != r.NOTHING or context & r.IN_LIST
    if alt and is_formula:
        rule.say(alt).span = kinds.FORMULA
    elif context & r.IN_NOTE and _NOTE.fullmatch(alt):
        rule.say(alt).gap = r.SPACE
    elif context & r.IN_NOTE and _NOTE.fullmatch(alt.strip("[]")):  # DocBook's, beside a title that says the same
        pass
    elif alt and ((context & r.IN_CELL and len(alt) <= _SHORT) or (is_small and in_line and not context & r.IN_LINK)):
        rule.say(alt).gap = r.SPACE
    elif not is_small and element.text is not None and (alt or context & r.IN_FIGURE):
        if "logo" in words or _LOGO.search(alt):
            rule.context |= r.IN_HEADER
        is_lazy = "data-src" in attributes or attributes.get("src", "").startswith("data:")
        rule.span, rule.value, rule.second_value = kinds.IMAGE, INDEX["data-src" if is_lazy else "src"], INDEX["alt"]
