"""Seed lists: one URL a line, or a table with a column of them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from crawlround.config.model import Settings
from crawlround.config.text import quoted, read_text
from crawlround.errors import UsageError
from crawlround.web.routes import route_of
from crawlround.web.urls import host_of, normalise

MAX_LINE = 40_000  # characters, unless it is a row of URLs
MAX_WARNINGS = 20
_SAMPLE_LINES = 200
_HAS_SCHEME = re.compile(r"https?:", re.I).match
# Without a scheme, only what is plainly a host counts: titles, numbers and mail addresses all parse as URLs.
_BARE_HOST = re.compile(
    r"(?://)?(?:[^\s/:@?#]+\.[^\W\d][\w-]+\.?|\d+\.\d+\.\d+\.\d+|\[[0-9a-f:.]+\]|localhost|[a-z][\w-]*(?=:\d))"
    r"(?::\d+)?(?:[/?#]|$)",
    re.I,
).match
_HEADING = re.compile(
    r"(?:(?:seed|start|site|page|web)[ _-]?)?(?:(urls?|uris?)|seeds?|links?|(?:web ?)?sites?|domains?|hosts?|address"
    r"|homepage):?",
    re.I,
).fullmatch
_REMARK = re.compile(r"(?<!\s)(?:\s++#.*|(?:\s++[\w.]++=\S*+)++$)")  # a comment, or Nutch's metadata
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_BETWEEN_URLS = re.compile(r"[,;]?(?<!\s)\s++(?=https?://)|(?<=[\"'])[,;](?=[\"']https?://)", re.I)
_JOINED = re.compile(r"[,;](?=https?://)", re.I)


@dataclass
class Seeds:
    urls: list[str]
    warnings: list[str]


def parse_seed(text: str) -> str | None:
    """The normalised URL that someone meant. Without a scheme, it is https."""
    text = text.strip()
    if len(text) > 2 and text[0] in "\"'<“‘" and text[-1] in "\"'>”’":
        text = text[1:-1].strip()
    if "\n" in text or "\t" in text:
        return None
    if _HAS_SCHEME(text):
        url = normalise(text)
        return None if url is None or host_of(url) in ("http", "https") else url  # a scheme pasted twice
    return normalise("https://" + text.removeprefix("//")) if _BARE_HOST(text) else None


def split_seeds(text: str) -> list[str]:
    """The entries of a line that someone typed. Commas and spaces part them, unless they belong to a URL."""
    entries = []
    for line in filter(None, (part.strip(" ,;\t") for part in re.split(r"[\r\n]|[,;]\s", text))):
        hosts = re.split(r"[,;\s]+", line)
        if "://" not in line and all(map(parse_seed, hosts)):
            entries += hosts
        else:
            entries += [url for joined in _BETWEEN_URLS.split(line) for url in _parted(joined)]
    return entries


def route_on(settings: Settings, url: str, text: str) -> str:
    """The route in `text`, which `parse_seed` has read as `url`, if that site may be rendered."""
    has_routes = "#" in text and settings.render_for(host_of(url)).when != "never"
    return route_of(text.strip().rstrip("\"'>”’")) if has_routes else ""


def read_seeds(settings: Settings) -> Seeds:
    """A bad entry is a warning. Raises UsageError if no good one is left."""
    warnings: list[str] = []
    if isinstance(settings.seeds, str):
        source, entries = settings.seeds, _file_entries(Path(settings.seeds), warnings)
    else:
        source, entries = "seeds", enumerate(settings.seeds, 1)
    urls: dict[str, None] = {}
    for number, text in entries:
        url = parse_seed(text)
        if url is None:
            warnings.append(f"{source}:{number}: {quoted(text)} is not an http(s) URL, and is left out.")
            continue
        urls[url + route_on(settings, url, text)] = None
        if "@" in text and re.search("//[^/?#]*@", text):
            warnings.append(f"{source}:{number}: the login in {url} is dropped. Use sites.{host_of(url)}.login.")
        elif " " in text.strip():
            warnings.append(f"{source}:{number}: {quoted(text)} holds a space, and is read as {url}")
        elif _JOINED.search(text):
            warnings.append(f"{source}:{number}: {quoted(text)} is read as one URL, commas and all.")
    if not urls:
        raise UsageError(
            "\n".join([*warnings[:10], f"{source}: there is no seed. List URLs such as https://example.org/"])
        )
    if len(warnings) > MAX_WARNINGS:
        warnings[MAX_WARNINGS:] = [f"{source}: there are {len(warnings) - MAX_WARNINGS:,} more warnings like these."]
    return Seeds(list(urls), warnings)


def _file_entries(path: Path, warnings: list[str]) -> Iterator[tuple[int, str]]:
    try:
        text = read_text(path)
    except UsageError as error:
        hint = "" if path.exists() else " Paths are relative to the crawl file; URLs go in a list, `seeds: [URL]`."
        raise UsageError(f"seeds: {error}{hint}") from None
    lines = ["" if _is_comment(line) else line for line in text.split("\n")]
    for number, line in enumerate(lines):
        if len(line) > MAX_LINE and not _HAS_SCHEME(line.lstrip("\"' ")):
            warnings.append(
                f"{path}:{number + 1}: the line is over {MAX_LINE:,} characters long, and is left out. "
                "Put each URL on a line of its own."
            )
            lines[number] = ""
    sample = [line[:MAX_LINE] for line in lines[:_SAMPLE_LINES]]
    table = _find_table(sample, is_expected=path.suffix.lower() in (".csv", ".tsv"))
    if table is None:
        yield from _line_entries(lines)
        return
    if table.has_rival:
        warnings.append(f"{path}: several columns hold URLs; column {table.column + 1} is read. Head yours `url`.")
    for number, cells in _rows(lines, table.delimiter):
        if number <= table.heading_line or not any(cells):
            continue
        cell = cells[table.column] if table.column < len(cells) else ""
        if not _HEADING(cell):
            yield number, cell or next(filter(_HAS_SCHEME, cells), " ".join(filter(None, cells)))


def _is_comment(line: str) -> bool:
    if re.match(r"#[,;\t|]", line):  # it may head a table whose first column numbers the rows
        return not any(_HEADING(cell.strip()) for cell in re.split(r"[,;\t|]", line))
    return line.lstrip().startswith(("#", '"#', "// ", "sep="))


def _line_entries(lines: list[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if "\t" in line:
            cells = line.split("\t")
            line = next(filter(parse_seed, cells), line).strip()
        parts = _BETWEEN_URLS.split(_REMARK.sub("", _BULLET.sub("", line))) if " " in line or '"' in line else [line]
        for part in (url for joined in parts for url in _parted(joined)):
            if (text := part.rstrip(",; ")) and not _HEADING(text.strip('"')):
                yield number, text


def _parted(text: str) -> list[str]:
    """URLs that are joined by commas. They stay one if the first has a URL in its query, which may be a list."""
    urls = _JOINED.split(text)
    return [text] if "?" in urls[0] and "://" in urls[0].partition("?")[2] else urls


@dataclass
class _Table:
    delimiter: str
    column: int
    heading_line: int  # 0 if there is none; titles stand above it
    has_rival: bool
    fit: tuple[bool, int, int]


def _find_table(lines: list[str], is_expected: bool) -> _Table | None:
    tables = [table for delimiter in "\t;,|" if (table := _as_table(lines, delimiter))]
    # URLs hold commas and semicolons too, so a text file is a table only if it cannot be a plain list.
    tables = [table for table in tables if is_expected or table.heading_line or table.column]
    return max(tables, key=lambda table: table.fit, default=None)


def _as_table(lines: list[str], delimiter: str) -> _Table | None:
    rows = [(number, cells) for number, cells in _rows(lines, delimiter) if any(cells)]
    seeded = [(number, cells) for number, cells in rows if any(map(parse_seed, cells))]
    if sum(len(cells) > 1 for _, cells in seeded) * 2 <= len(seeded):
        return None
    scores: Counter[int] = Counter()
    for _, cells in seeded:
        scores.update({index: 2 if _HAS_SCHEME(cell) else 1 for index, cell in enumerate(cells) if parse_seed(cell)})
    first_data = next((number for number, cells in seeded if sum(map(bool, cells)) > 1), seeded[0][0])
    headings = [
        (bool(found[1]), scores[index], -index, number)
        for number, cells in rows
        for index, cell in enumerate(cells)
        if number < first_data and len(cells) > 1 and index in scores and (found := _HEADING(cell))
    ]
    if headings:
        _, _, negated, heading_line = max(headings)
        column = -negated
    else:
        column = max(sorted(scores), key=scores.__getitem__)
        heading_line = max((number for number, cells in rows if number < seeded[0][0] and len(cells) > 1), default=0)
    has_rival = not headings and any(index != column and 2 * score > scores[column] for index, score in scores.items())
    even_rows = Counter(len(cells) for _, cells in rows if len(cells) > 1).most_common(1)[0][1]
    return _Table(delimiter, column, heading_line, has_rival, (bool(headings), scores[column], even_rows))


def _rows(lines: list[str], delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:  # an unclosed quote must not swallow the lines below it
        rows = (next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)) for line in lines)
        return [(number, [cell.strip() for cell in cells]) for number, cells in enumerate(rows, 1)]
