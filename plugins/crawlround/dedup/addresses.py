"""Which of several addresses of one page is the best to keep."""

from crawlround.parse.model import ParsedPage

_CANONICAL, _IN_ITS_LANGUAGE, _DEFAULT = 4, 2, 1


def preference_of(parsed: ParsedPage, url: str) -> int:
    """Higher is better. It rests on what the page says of its own address."""
    if parsed.canonical not in (None, url):
        return 0
    language = _primary(parsed.language or "")
    own = {_primary(tag) for tag, address in parsed.translations if address == url}
    others = {_primary(tag) for tag, address in parsed.translations if address != url}
    # Some sites list only a page's other languages.
    is_in_its_language = language in own if own - {"x"} else bool(others and language and language not in others)
    return _CANONICAL * (parsed.canonical == url) + _IN_ITS_LANGUAGE * is_in_its_language + _DEFAULT * ("x" in own)


def _primary(tag: str) -> str:
    """`x-default` gives "x"."""
    return tag.lower().replace("_", "-").partition("-")[0]
