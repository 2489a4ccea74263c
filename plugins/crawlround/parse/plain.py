"""Reads Markdown and plain-text files, which keep their own form."""

import re
from itertools import islice
from urllib.parse import unquote, urlsplit

import pyromark

from crawlround.config.model import Content
from crawlround.parse.html.links import MAX_LINKS
from crawlround.parse.html.names import group
from crawlround.parse.html.page import read_html
from crawlround.parse.model import ParsedPage
from crawlround.parse.text import kinds
from crawlround.web.urls import Resolver

_MARKDOWN_TYPES = ("text/markdown", "text/x-markdown", "text/x-web-markdown")
_MARKDOWN_NAME = re.compile(r"\.(?:md|mdx|markdown)$|^llms(?:-\w+)?\.txt$", re.I)
_ROWS = ("text/csv", "text/tab-separated-values")  # each line is a block
_EXTENSIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_HEADING_ATTRIBUTES
    | pyromark.Options.ENABLE_YAML_STYLE_METADATA_BLOCKS
    | pyromark.Options.ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS
)
_TEX = re.compile(r"\$\$|\$[^$\n]{0,200}\\[a-z]{2}")  # without any, dollars are money
_TAG = re.compile(r"<([A-Za-z][\w-]*+)[^<>]*+(?<!/)>")
_END_TAG = re.compile(r"</([\w-]+)")
_NEED_NO_END = group("br hr img input source col wbr link meta p li dt dd tr td th option")
_FRONT_MATTER = re.compile(r"(---|\+\+\+)\n(.{0,10000}?)\n\1", re.S)
_STATED_TITLE = re.compile(r"""^title *[:=] *["']?(.*?)["']? *$""", re.M)
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufeff]")
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n)++")
_ADDRESS = re.compile(r'https?://(?:[^\s<>"()\[\]`“”‘’，。]|\([^\s<>"()]*+\))++')
_INLINE_LINK = re.compile(r"\[([^\[\]\n]{1,300})\]\(([^\s()]{1,2000})\)")
_LONGEST_TITLE = 150


def read_text_file(text: str, url: str, media_type: str) -> ParsedPage:
    text = without_controls(text)
    name = unquote(urlsplit(url).path.rpartition("/")[2])
    is_markdown = media_type in _MARKDOWN_TYPES or (media_type == "text/plain" and _MARKDOWN_NAME.search(name))
    parsed = read_markdown(text, url) if is_markdown else _plain(text, by_line=media_type in _ROWS)
    if not parsed.blocks:
        return ParsedPage("unreadable", f"no text in {media_type}", media_type)
    if is_markdown or media_type == "text/plain":  # in data and scripts, an address is no invitation
        _add_written_links(parsed, url, "" if is_markdown else text)
        parsed.title = parsed.title or _opening_line(parsed.blocks[0])
    parsed.content_type = media_type
    parsed.title = parsed.headline = parsed.title or _CONTROLS.sub("", name)[:_LONGEST_TITLE] or None
    return parsed


def without_controls(text: str) -> str:
    return _CONTROLS.sub(" ", text.replace("\r\n", "\n").replace("\r", "\n"))


def read_markdown(text: str, url: str) -> ParsedPage:
    extensions = _EXTENSIONS | pyromark.Options.ENABLE_MATH if _TEX.search(text) else _EXTENSIONS
    html = _with_lone_tags_as_text(pyromark.html(text, options=extensions))
    page = read_html(f"<body>{html}", url, Content(), "", boilerplate=False)
    front_matter = _FRONT_MATTER.match(text)
    stated = front_matter and _STATED_TITLE.search(front_matter[2])
    blocks = zip(page.blocks, kinds.plain(page.block_kinds), strict=False)
    headings = (block for block, kind in blocks if kind in kinds.HEADINGS)
    page.title = (stated[1] if stated else next(headings, ""))[:_LONGEST_TITLE] or None
    # Markup that the file only quotes or embeds does not speak for it.
    page.verdict, page.redirect, page.canonical = "document", None, None
    return page


def _with_lone_tags_as_text(html: str) -> str:
    """`List<String>` is no markup, and a `<title>` that is only spoken of would swallow the rest of the file."""
    real = _NEED_NO_END.union(map(str.lower, _END_TAG.findall(html)))
    return _TAG.sub(lambda tag: tag[0] if tag[1].lower() in real else f"&lt;{tag[0][1:]}", html)


def _plain(text: str, by_line: bool) -> ParsedPage:
    pieces = text.split("\n") if by_line else _BLANK_LINES.split(text)
    blocks = [block for piece in pieces if (block := piece.rstrip().lstrip("\n"))]
    # Indented lines and columns keep their shape in Markdown only as code.
    block_kinds = [kinds.CODE if block[0] in " \t" or "\n  " in block else kinds.PARAGRAPH for block in blocks]
    return ParsedPage(blocks=blocks, block_kinds="".join(block_kinds))


def _opening_line(block: str) -> str | None:
    line = " ".join(block.partition("\n")[0].strip("#=*-_ \t").split())
    return line if len(line) <= _LONGEST_TITLE else None


def _add_written_links(parsed: ParsedPage, url: str, unrendered: str) -> None:
    resolve, links = Resolver(url, None), dict(zip(parsed.links, parsed.anchors, strict=True))
    inline = [(found[2], found[1]) for found in islice(_INLINE_LINK.finditer(unrendered), MAX_LINKS)]
    in_full = (found[0].rstrip(".,;:!?'*") for block in parsed.blocks for found in _ADDRESS.finditer(block))
    for written, anchor in [*inline, *((address, "") for address in islice(in_full, MAX_LINKS))]:
        if len(links) < MAX_LINKS and not written.startswith("#") and (link := resolve(written)):
            links.setdefault(link, anchor)
    parsed.links, parsed.anchors = list(links), list(links.values())
