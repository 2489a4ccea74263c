"""What an element's markup says of its part in the page: main content, navigation, a footer, something hidden."""

import re
from functools import lru_cache

from crawlround.parse.html import rule as r
from crawlround.parse.html.names import group, words_of
from crawlround.parse.html.rule import Element

_BY_TAG = {
    **dict.fromkeys(["nav", "dialog", "search"], r.IN_NAVIGATION),
    **{"footer": r.IN_FOOTER, "aside": r.IN_ASIDE, "header": r.IN_HEADER, "form": r.IN_FORM},
    **{"noscript": r.IN_NOSCRIPT, "figure": r.IN_FIGURE, "main": r.IN_MAIN, "article": r.IN_ARTICLE},
}
_BY_ROLE = {
    **dict.fromkeys(group("navigation search menu menubar toolbar dialog alertdialog"), r.IN_NAVIGATION),
    **{"contentinfo": r.IN_FOOTER, "complementary": r.IN_ASIDE, "banner": r.IN_HEADER, "main": r.IN_MAIN},
    **dict.fromkeys(group("note doc-footnote doc-endnotes doc-tip doc-notice"), 0),
}
_BESIDE = r.IN_NAVIGATION | r.IN_FOOTER | r.IN_ASIDE
_DOUBTS = _BESIDE | r.IN_HEADER | r.IN_FORM | r.HIDDEN | r.NAMED | r.STYLED
_BOILERPLATE = group(
    "nav navbar navigation navheader navfooter topnav sidenav subnav navbox sidebar footer breadcrumb breadcrumbs ad "
    "ads adsbygoogle adslot advert adverts advertisement advertising pagination pager masthead related recommended "
    "comments modal popup skip catlinks printfooter noprint"
)
_WIDGETS = group("cookie cookies consent gdpr newsletter share sharing social promo sponsored feedback")  # or subjects
# A name that has any other word may as well describe an article: "has-sidebar", "keyboard-navigation".
_QUALIFIERS = group(
    "site page main global top bottom left right primary secondary wrap wrapper container area inner banner bar notice "
    "signup buttons links tools overlay box slot unit block section list posts articles products widget mw"
)
_SECTIONS = group("section chapter sect1 sect2 sect3 sect4")
_NOTES = group("admonition callout note warning caution danger tip important hint footnote footnotes")
_FOLDED = group("accordion answer faq collapse collapsible collapsed tabpanel tabcontent pane spoiler expandable")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)


def context_inside(element: Element, words: frozenset[str], is_block: bool) -> int:
    """`words` are those of its class."""
    context, attributes = element.context, element.attributes
    landmark = _BY_ROLE.get(role := attributes.get("role", "").lower(), _BY_TAG.get(element.tag, 0))
    if landmark == r.IN_MAIN:  # whatever is around it wraps the page
        return context & ~_DOUBTS | r.IN_MAIN
    if landmark == r.IN_ARTICLE and context & _BESIDE:  # a teaser
        landmark = 0
    if not is_block or element.tag == "body":
        return context | landmark
    names = attributes.get("class", ""), attributes.get("id", "")
    is_named_after_its_heading = not _SECTIONS.isdisjoint(names[0].split())
    if _speaks_of_boilerplate(names[0]) or (_speaks_of_boilerplate(names[1]) and not is_named_after_its_heading):
        context |= r.NAMED
    elif words & _NOTES and context & (r.IN_MAIN | r.IN_ARTICLE) and landmark == r.IN_ASIDE:
        landmark = 0
    is_folded = role in ("tabpanel", "region") or attributes.get(r.PART) == "panel" or words & _FOLDED
    if is_hidden(element) and not is_folded:
        context |= r.HIDDEN
    return context | landmark | (r.STYLED if any(names) else 0)


def is_hidden(element: Element) -> bool:
    """By an attribute. Style sheets are not read."""
    attributes = element.attributes
    if attributes.get("hidden", "until-found") != "until-found":
        return True
    return "style" in attributes and _HIDDEN.search(attributes["style"]) is not None


@lru_cache(maxsize=20_000)
def _speaks_of_boilerplate(names: str) -> bool:
    for words in map(words_of, names.split()):
        is_telling = words & _BOILERPLATE or (words & _WIDGETS and len(words) > 1)
        if is_telling and words - _BOILERPLATE - _WIDGETS <= _QUALIFIERS:
            return True
    return False
