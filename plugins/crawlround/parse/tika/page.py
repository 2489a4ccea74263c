"""Turns Tika's answer into a ParsedPage."""

import re
from datetime import UTC, datetime
from itertools import count
from typing import Any, Literal

from crawlround.parse.html.content import keep_all
from crawlround.parse.html.links import set_links
from crawlround.parse.html.markup import tree_of, walk_tree
from crawlround.parse.html.rule import PAGE_NUMBER
from crawlround.parse.model import ParsedPage
from crawlround.parse.tika.office import with_structure
from crawlround.web.dates import timestamp
from crawlround.web.languages import language_tag
from crawlround.web.media_types import media_type
from crawlround.web.urls import Resolver

MAX_FIELDS, MAX_VALUE = 300, 2_000
MEDIA = ("image/", "audio/", "video/")
Wanted = Literal["all", "attachments", "metadata"]  # the last two leave out the document's own text

_CONTENT = "X-TIKA:content"
_FAILURE = "X-TIKA:EXCEPTION:container_exception"
_LIMITS = {
    "X-TIKA:EXCEPTION:write_limit_reached": "text cut at the limit on its length",
    "X-TIKA:EXCEPTION:embedded_resource_limit_reached": "attachments cut at the limit on their number",
}
# These tell of the parse, not the document; some differ from one run to the next.
_INCIDENTAL = re.compile(
    r"X-TIKA:|Content-(?:Type|Length|Encoding)|File (?:Name|Size|Modified Date)$|resourceName$"
    r"|pdf:(?:\w*[cC]harsPerPage|ocrPageCount)$|Unknown tag"
)
_TEMPORARY = re.compile(r"apache-tika-\d+|crawlround-tika-")
_BLANK_LINE = re.compile(r"\n(?:[ \t\r]*+\n)++")
_INNER_LINK = re.compile(r' href="#[^"]*+"')
_RELATIVE_LINK = re.compile(r' (?:href|src)="(?!https?://)[^"]*+"', re.I)
_PAGE = re.compile(r'<div class="page" ?/?>')
_EMBEDDED_PICTURE = re.compile(r'<img src="embedded:[^>]*+>')  # it has no address, and its alt text is a file name
_BARE_LINK = re.compile(r'(<div class="annotation"><a href="[^"]*+">)[^<]*+')


def to_page(parts: list[dict[str, Any]], url: str, wanted: Wanted = "all", file: bytes = b"") -> ParsedPage:
    """`file` is what Tika was given."""
    main = parts[0]
    content_type = media_type(_value(main, "Content-Type")) or None
    limit = next((reason for name, reason in _LIMITS.items() if any(name in part for part in parts)), None)
    if _FAILURE in main and "WriteLimitReached" not in str(main[_FAILURE]):
        return ParsedPage(verdict="unreadable", reason=_failure(_value(main, _FAILURE)), content_type=content_type)
    read = [main] * (wanted == "all") + [part for part in parts[1:] if _is_reading_matter(part)]
    bodies = [_body(part, attached=part is not main) for part in read]
    if wanted == "all":
        bodies[0] = with_structure(bodies[0], file, content_type or "")
    # Tika answers in XHTML, but with a document's own content only: there is no head, and no boilerplate.
    tree, cut = tree_of(f"<!DOCTYPE html><body>{''.join(bodies)}".encode())
    walk = walk_tree(tree)
    parsed = ParsedPage(reason=limit or cut, content_type=content_type)
    keep_all(parsed, walk)
    set_links(parsed, walk.links, Resolver(url), walk.too_many_links)
    parsed.metadata = _metadata(main)
    describe(parsed)
    if wanted == "all" and not parsed.blocks and not (parsed.metadata and (content_type or "").startswith(MEDIA)):
        hint = " (a scan? OCR needs parse.pdf: layout)" if content_type == "application/pdf" else ""
        parsed.verdict, parsed.reason = "unreadable", f"no text in {content_type}{hint}"
    return parsed


def well_formed(text: str) -> str:
    """Without what Parquet or a database downstream would refuse: lone surrogates and NULs."""
    return text.encode("utf-8", "replace").decode().replace("\0", "")


def _value(part: dict[str, Any], name: str) -> str:
    value = part.get(name) or ""
    return well_formed("; ".join(dict.fromkeys(map(str, value))) if isinstance(value, list) else str(value))


def _is_reading_matter(attachment: dict[str, Any]) -> bool:
    return not _value(attachment, "Content-Type").startswith(MEDIA) and attachment.get("embeddedResourceType") not in (
        "THUMBNAIL",
        "MACRO",
        "FONT",
        "METADATA",
    )


def _body(part: dict[str, Any], attached: bool) -> str:
    content_type = _value(part, "Content-Type")
    body = _value(part, _CONTENT).partition("<body")[2].partition(">")[2].removesuffix("</body></html>")
    body = body.replace("\ufeff", "")
    if content_type.startswith(("text/plain", "message/")):  # Tika makes one paragraph of it all
        body = _BLANK_LINE.sub("</p><p>", body)
    if content_type == "application/pdf":  # a link's address is not on the page
        body = _BARE_LINK.sub(r"\1", body)
    if content_type == "application/pdf" and not attached:
        numbers = count(1)
        body = _PAGE.sub(lambda _: f'<div {PAGE_NUMBER}="{next(numbers)}">', body)
    body = _EMBEDDED_PICTURE.sub("", body)
    # Within a book or an archive, a relative link leads to another of its files, not to the site.
    local = _RELATIVE_LINK if attached or "epub" in content_type else _INNER_LINK
    return f"<div>{local.sub('', body)}</div>"


def _metadata(part: dict[str, Any]) -> dict[str, str]:
    # Dublin Core comes first, to survive the limit.
    names = sorted((name for name in part if not _INCIDENTAL.match(name)), key=lambda name: (name[:2] != "dc", name))
    values = {well_formed(name[:200]): _value(part, name).strip()[:MAX_VALUE] for name in names[:MAX_FIELDS]}
    return {name: value for name, value in values.items() if value and not _TEMPORARY.search(value)}


def describe(parsed: ParsedPage) -> None:
    """Sets what its metadata tells."""
    metadata = parsed.metadata

    def first(*names: str) -> str | None:
        return next((" ".join(metadata[name].split()) for name in names if name in metadata), None)

    parsed.title = first("dc:title")
    parsed.description = first("dc:description", "pdf:docinfo:subject", "cp:subject")
    parsed.keywords = first("meta:keyword", "pdf:docinfo:keywords", "dc:subject") or ""
    parsed.language = language_tag((first("dc:language") or "").partition(";")[0]) or parsed.language
    if created := timestamp(first("dcterms:created", "dc:date", "xmpDM:releaseDate") or ""):
        parsed.published = datetime.fromtimestamp(int(created), UTC).isoformat()


def _failure(trace: str) -> str:
    if "EncryptedDocumentException" in trace:
        return "encrypted with a password"
    cause = trace.rpartition("Caused by: ")[2].partition("\n")[0]
    # Less the package's name, and the addresses and file names that differ each time.
    cause = re.sub(r"^(?:[a-z0-9]+\.)+|@[0-9a-f]{4,}|\S*apache-tika-\S*", "", cause)
    return f"broken document: {cause[:200]}"
