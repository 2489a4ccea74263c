"""Markup of particular documentation tools that would be misread by its tags alone."""

from crawlround.parse.html import rule as r
from crawlround.parse.html.names import group
from crawlround.parse.html.rule import Element, Rule
from crawlround.parse.text import kinds

API_REFERENCES = group("swagger-ui redoc-wrap")  # they name no generator
_TAGS = group("table tr div h2")


def read_block(element: Element, rule: Rule) -> bool:
    """Returns whether the element is such markup."""
    tag = element.tag
    if element.context & r.IN_ONE_BLOCK:
        if tag in ("tbody", "tr"):
            rule.flags &= ~r.TEXT  # the white space between cells
        elif element.attributes.get("class") not in (None, "paramtype") or tag != "td":
            rule.gap = r.SPACE
        return True
    if tag not in _TAGS or element.context & r.IN_CELL or not (names := element.attributes.get("class", "").split()):
        return False
    name = names[0].partition(":")[0]  # Doxygen adds a member's id
    if (tag, name) == ("table", "memname"):  # a signature, with a row for each parameter
        rule.kind = kinds.CODE
        rule.context |= r.IN_ONE_BLOCK
    elif (tag, name) == ("tr", "memitem"):  # a member in a summary, with its type in a cell of its own
        rule.kind = kinds.TERM
        rule.context |= r.IN_ONE_BLOCK
    elif (tag, name) == ("tr", "memdesc"):
        rule.flags |= r.DEFINITION
    elif (tag, name) in (("table", "memberdecls"), ("table", "mlabels")):
        rule.context &= ~r.IN_TABLE
    elif (tag, name) in (("div", "headertitle"), ("h2", "memtitle")):  # a member belongs under its group's <h2>
        rule.kind, rule.later_kind = "1" if tag == "div" else "3", kinds.PARAGRAPH
        rule.context |= r.IN_HEADING
    elif (tag, name) == ("div", "ingroups"):  # stands within the title
        rule.context &= ~r.IN_HEADING
    elif (tag, name) == ("div", "opblock-body"):  # Swagger UI: its headings are titles within an operation
        rule.context |= r.IN_NOTE
    else:
        return False
    rule.flags |= r.BLOCK
    return True
