"""How list items, captions and numbered headings begin, and how sentences end."""

import re

BULLET = re.compile("[•◦▪▫■□●○‣⁃∙·►▶➢➤✓✔❖◆◊*–—−\uf020-\uf0ff-]")  # symbol fonts have theirs in the private area
ENUMERATOR = re.compile(r"\d{1,3}[.)]|\(\d{1,3}\)|\(?(?:[a-z]|[ivx]{2,4})\)|[a-z]\.|\[\d{1,3}\]")
SECTION_NUMBER = re.compile(r"(?:\d{1,2}|[A-Z](?=\.)|[IVX]{1,4}(?=\.))(?:\.\d{1,3})*\.?")
CAPTION = re.compile(
    r"(?:fig(?:ure|ura|\.)?|tab(?:le|leau|elle|la|ella|\.)?|abb(?:ildung|\.)|exhibit|chart|listing|algorithm|example)"
    r" ?(?:[A-Z]{0,2}[-.]?\d[\d.-]*+[a-z]?|[IVX]+\b)(?! (?-i:[a-z])|[,)])",
    re.I,
)
FOOTNOTE_MARK = re.compile(r"\d{1,3}\.?|[*∗†‡§¶]{1,3}")
SENTENCE_END = re.compile(r"""[.!?:。！？：][ "'”’»)\]]{0,6}(?: ?\d{1,2})?$""")

_DIVISION = (
    "chapter|appendix|part|annex|section|chapitre|annexe|partie|kapitel|anhang|teil|cap[ií]tulo|capitolo|ap[eé]ndice"
    "|appendice|hoofdstuk|глава"
)
LABEL = re.compile(rf"(?:{_DIVISION})(?: [\w-]{{1,12}}\.?)?", re.I)  # "Chapter 2", on a line of its own
NUMBERING = re.compile(rf"^(?:(?i:{_DIVISION}) [\w-]{{1,12}}[.:]?|(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*\.?) +")
