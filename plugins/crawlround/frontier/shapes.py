"""The shape of a URL: what it has in common with the others that the same template of its site makes.

`/wiki/Tides?action=edit&section=2` has the shape `/wiki/*?action=edit&section=`. crawlround.state.shapes learns which
shapes give nothing.
"""

import re
from functools import lru_cache

_MAX_LENGTH = 300
_NAMES_A_THING = re.compile(r"[0-9%]|[-_+].*[-_+]|.{25}").search
_NAMESPACE = re.compile(r"[^\W\d]{2,20}(?::|%3A)").match
_SCRIPT = re.compile(r"\.(?:php\d?|aspx?|cgi|pl|jsp|do|action|cfm)$", re.I).search
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,4}$").search
_REVISION = re.compile(r"(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{7,64}").fullmatch
_WORD = re.compile(r"[A-Za-z][\w.-]{0,23}").fullmatch
_SEPARATOR = re.compile("[&;]")
# The values of these choose a template or a language, not a thing.
_CHOOSERS = {"a", "act", "action", "cmd", "controller", "display", "do", "feed", "format", "mode", "module", "op"}
_CHOOSERS |= {"option", "output", "route", "tab", "task", "type", "view", "hl", "lang", "language", "locale", "uselang"}
_SWITCHES = ("", "0", "1", "true", "false", "yes", "no")


def shape_of(url: str) -> str:
    """Without the scheme and host. In the path, `*` stands for a name; in the query, `<revision>` for a hash."""
    path, _, query = url[url.index("/", 8) :].partition("?")
    folder, _, name = path.removesuffix("/").rpartition("/")
    folder = _folder_shape(folder)
    if not query:
        # A word after a name is a view of that thing, as in /a-long-title/print.
        is_view = folder.endswith("*") and "." not in name and not _NAMES_A_THING(name)
        return f"{folder}/{name if is_view or not name else _masked(name)}"[:_MAX_LENGTH]
    pairs = {_pair_shape(pair) for pair in _SEPARATOR.split(query, 64)}
    # /item?id=7 is a script and its argument; /boats?print=1 is a page and a view of it.
    is_script = len(pairs) == 1 and query.partition("=")[2] not in _SWITCHES and next(iter(pairs)).endswith(("=", ">"))
    is_kept = not name or _SCRIPT(name) or (is_script and "." not in name and not _NAMES_A_THING(name))
    return f"{folder}/{name if is_kept else _masked(name)}?{'&'.join(sorted(pairs))}"[:_MAX_LENGTH]


@lru_cache(maxsize=4096)
def _folder_shape(folder: str) -> str:
    return "/".join("*" if _NAMES_A_THING(segment) else segment for segment in folder.split("/"))


def _masked(name: str) -> str:
    namespace, extension = _NAMESPACE(name), _EXTENSION(name)
    return f"{namespace[0] if namespace else ''}*{extension[0].lower() if extension else ''}"


def _pair_shape(pair: str) -> str:
    key, equals, value = pair.partition("=")
    if not equals:
        return key if _WORD(key) else "="
    if key.lower() in _CHOOSERS and _WORD(value):
        return pair
    return (
        f"{re.sub('[0-9]+', '', key) if '[' in key or '%' in key else key}={'<revision>' if _REVISION(value) else ''}"
    )
