"""Restores what Tika leaves out of Word and PowerPoint files: slides' titles, lists, and the width of merged cells."""

import html
import io
import re
import zipfile
import zlib
from collections import defaultdict, deque
from collections.abc import Iterator
from lzma import LZMAError
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

_LARGEST = 30 * 2**20  # bytes of XML; larger files keep Tika's plain paragraphs
_DEEPEST, _WIDEST = 8, 64
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
_P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
_SLIDE = re.compile(r"ppt/slides/slide(\d{1,9})\.xml")
_PARAGRAPH = re.compile(r"<p(?: [^<>]*+)?>((?:[^<]++|<(?!/?p[ >]))*+)</p>")
_LABEL = re.compile(r"([^\s<]{1,12}) ")  # Tika writes an item's bullet or number before its text
_ROW_OR_CELL = re.compile(r"<(tr|td)(?= ?/?>)")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ParseError,
    LookupError,
    ValueError,
)


class _Role(NamedTuple):
    tag: str  # p, h1, h2, ul or ol
    depth: int = 0


_PLAIN = _Role("p")


def with_structure(body: str, package: bytes, content_type: str) -> str:
    """`body` is Tika's XHTML for the file `package`."""
    if "wordprocessingml" in content_type:
        parts = _parts(package, re.compile(r"word/(?:document|styles|numbering)\.xml"))
        if (document := parts.get("word/document.xml")) is not None:
            return _with_spans(_with_roles(body, _word_roles(document, parts)), document)
    elif "presentationml" in content_type:
        slides = _parts(package, _SLIDE)
        in_order = sorted(slides, key=lambda name: (len(name), name))
        return _with_roles(body, (each for name in in_order for each in _slide_roles(slides[name])))
    return body


def _parts(package: bytes, wanted: re.Pattern[str]) -> dict[str, Element]:
    try:
        with zipfile.ZipFile(io.BytesIO(package)) as archive:
            members = [member for member in archive.infolist() if wanted.fullmatch(member.filename)]
            if sum(member.file_size for member in members) > _LARGEST:
                return {}
            return {member.filename: fromstring(archive.open(member).read(_LARGEST)) for member in members}
    except _DAMAGE:
        return {}


def _value(element: Element | None, path: str) -> str | None:
    found = None if element is None else element.find("/".join(_W + name for name in path.split("/")))
    return None if found is None else found.get(f"{_W}val")


def _small(number: str | None, most: int) -> int:
    return min(int(number), most) if number and re.fullmatch("[0-9]{1,4}", number) else 0


def _word_roles(document: Element, parts: dict[str, Element]) -> Iterator[tuple[str, _Role]]:
    numbering = parts.get("word/numbering.xml", Element(""))
    styles = {style.get(f"{_W}styleId"): style for style in parts.get("word/styles.xml", ())}
    schemes = {each.get(f"{_W}numId"): _value(each, "abstractNumId") for each in numbering.iterfind(f"{_W}num")}
    formats = {
        (scheme.get(f"{_W}abstractNumId"), _small(level.get(f"{_W}ilvl"), _DEEPEST)): _value(level, "numFmt")
        for scheme in numbering.iterfind(f"{_W}abstractNum")
        for level in scheme.iterfind(f"{_W}lvl")
    }
    for paragraph in document.iterfind(f"{_W}body/{_W}p"):
        style = styles.get(_value(paragraph, "pPr/pStyle"))
        owner = paragraph if _value(paragraph, "pPr/numPr/numId") else style
        depth = _small(_value(owner, "pPr/numPr/ilvl"), _DEEPEST)
        form = formats.get((schemes.get(_value(owner, "pPr/numPr/numId")), depth), "none")
        if nested := re.fullmatch(r"List (?:Bullet|Number) ([2-5])", _value(style, "name") or ""):
            depth = max(depth, int(nested[1]) - 1)
        role = _PLAIN if form == "none" else _Role("ul" if form == "bullet" else "ol", depth)
        yield "".join([text.text or "" for text in paragraph.iter(f"{_W}t")]), role


def _slide_roles(slide: Element) -> Iterator[tuple[str, _Role]]:
    for shape in slide.iter(f"{_P}sp"):
        placeholder = shape.find(f"{_P}nvSpPr/{_P}nvPr/{_P}ph")
        kind = None if placeholder is None else placeholder.get("type", "body")
        for paragraph in shape.iterfind(f"{_P}txBody/{_A}p"):
            form = next(paragraph.iterfind(f"{_A}pPr"), Element(""))
            marks, depth = {child.tag.removeprefix(_A) for child in form}, _small(form.get("lvl"), _DEEPEST)
            if kind in ("title", "ctrTitle"):
                role = _Role("h2" if kind == "title" else "h1")
            elif "buAutoNum" in marks:
                role = _Role("ol", depth)
            else:
                is_item = "buChar" in marks or (kind in ("body", "obj") and "buNone" not in marks)
                role = _Role("ul", depth) if is_item else _PLAIN
            yield "".join([text.text or "" for text in paragraph.iter(f"{_A}t")]), role


def _key(text: str) -> str:
    return "".join(text.split())


def _with_roles(body: str, found: Iterator[tuple[str, _Role]]) -> str:
    """Paragraphs are matched by their text, since Tika adds some of its own."""
    roles: dict[str, deque[_Role]] = defaultdict(deque)
    for text, role in found:
        if text.strip():
            roles[_key(text)].append(role)
    pieces: list[str] = []
    lists: list[str] = []  # that are open, outermost first

    def close(depth: int) -> None:
        while len(lists) > depth:
            pieces.append(f"</li></{lists.pop()}>")

    end = 0
    for paragraph in _PARAGRAPH.finditer(body):
        if between := body[end : paragraph.start()].strip():
            close(0)
            pieces.append(between)
        end = paragraph.end()
        role, content, number = _role_of(paragraph[1], roles)
        if role.tag not in ("ul", "ol"):
            close(0)
            pieces.append(paragraph[0] if role == _PLAIN else f"<{role.tag}>{content}</{role.tag}>")
            continue
        depth = min(role.depth, len(lists))
        close(depth + (lists[depth : depth + 1] == [role.tag]))
        if len(lists) == depth:
            lists.append(role.tag)
            pieces.append(f"<{role.tag}>")
        pieces.append(f'<li value="{number}">{content}' if number else f"<li>{content}")
    close(0)
    return "".join(pieces) + body[end:]


def _role_of(content: str, roles: dict[str, deque[_Role]]) -> tuple[_Role, str, str | None]:
    """Also the content less the bullet or number that the list will show, and that number."""
    text = html.unescape(re.sub(r"<[^<>]*+>", "", content))
    if waiting := roles.get(_key(text)):
        return waiting.popleft(), content, None
    label = _LABEL.match(content)
    if not label or not (waiting := roles.get(_key(text.partition(" ")[2]))):
        return _PLAIN, content, None
    role, number = waiting.popleft(), re.fullmatch(r"([0-9]+)[.)]", label[1])
    if role.tag == "ul" or number:
        return role, content[label.end() :], number and number[1]
    return (_PLAIN if label[1][0].isdigit() else role._replace(tag="ul")), content, None  # "2.1" or "(a)" stays


def _with_spans(body: str, document: Element) -> str:
    """Else the cells after a merged one would stand under the wrong titles."""
    elements = [each for each in document.iter() if each.tag in (f"{_W}tr", f"{_W}tc")]
    if ["tr" if each.tag == f"{_W}tr" else "td" for each in elements] != _ROW_OR_CELL.findall(body):
        return body
    spans = (_small(_value(each, "tcPr/gridSpan"), _WIDEST) for each in elements)
    return _ROW_OR_CELL.sub(lambda tag: f'<td colspan="{span}"' if (span := next(spans)) > 1 else tag[0], body)
