"""Decides which of a page's blocks are its text."""

import re
from collections.abc import Callable
from typing import Literal

import numpy as np

from crawlround.parse.html import rule as r
from crawlround.parse.html import walker as w
from crawlround.parse.html.head import Head
from crawlround.parse.html.scoring.consent import consent_notices
from crawlround.parse.html.scoring.facts import lone_price, stated_facts
from crawlround.parse.html.walker import Walk
from crawlround.parse.text import kinds

Favour = Literal["balance", "recall"]

INSIDE = r.IN_MAIN | r.IN_ARTICLE
_NEVER_TEXT = r.IN_NAVIGATION | r.IN_CONTROL
_BESIDE = r.IN_FOOTER | r.IN_ASIDE
DOUBTFUL = _NEVER_TEXT | _BESIDE | r.IN_NOSCRIPT | r.NAMED | r.HIDDEN

_FEW_BLOCKS = 40  # on so small a page, the markup says all there is to say
_MOST_SCORED = 20_000  # blocks; their features take 2 KB each
_A_PHRASE, _A_SENTENCE, _A_PARAGRAPH = 30, 50, 150  # characters
_SURELY_BOILERPLATE = -3.5  # log odds
_LENIENCE = 1.0  # a lower one keeps more of what is in doubt
# What these programs put in a page's main part is all content.
_MANUAL = re.compile(
    r"docutils|sphinx|mkdocs|zensical|docbook|javadoc|docusaurus|doxygen|rustdoc|mediawiki|vitepress|vuepress|"
    r"starlight|antora|asciidoc|pandoc|quarto|texi2|makeinfo|pdoc|mdbook|gitbook|docfx|exdoc|dokuwiki|publican",
    re.I,
)
_STOCK_PHRASE = re.compile(
    r"(?:skip to [a-z ]+|advertisement|back to top|loading|cookie settings|share(?: this)?|click to expand|"
    r"add to (?:cart|bag|basket|wishlist)|(?:read|show|see|view|load) (?:more|less))\W*",
    re.I,
)
_H1, _H6, _CODE, _ROW, _TERM = map(ord, (kinds.HEADINGS[0], kinds.HEADINGS[-1], kinds.CODE, kinds.ROW, kinds.TERM))


class Selection:
    """`kept` says for each block whether it is text."""

    def __init__(self, walk: Walk, head: Head, favour: Favour, scores: Callable[[], np.ndarray]) -> None:
        """`scores` gives the model's log odds. It is called only if the markup leaves a doubt."""
        self._table = table = walk.table
        self._size, self._kind = table[:, w.CHARACTERS].copy(), table[:, w.KIND].copy()
        self._present = walk.all_contexts  # spares most pages most of the tests
        self.is_consent = consent_notices(walk, head)
        self._context = walk.contexts.copy()
        self._context[self.is_consent] |= r.IN_NAVIGATION
        self.is_linked = 5 * table[:, w.LINKED] >= 3 * self._size
        self.is_clear = self._context & DOUBTFUL == 0
        self._is_inside = self._context & INSIDE != 0
        self.in_main = self._marked_main()
        self._has_main = bool(self.in_main.any())

        self.kept = by_markup = self._by_markup(walk.blocks, head.title or "")
        is_manual = _MANUAL.search(head.meta.get("generator", "")) is not None or walk.notes & r.IS_API_REFERENCE
        odds = None
        if not is_manual and _FEW_BLOCKS < len(table) <= _MOST_SCORED and self._present & r.STYLED:
            odds = self._by_table(scores())
            self.kept = self._mended(self._by_odds(odds) | (by_markup & (self._context & r.STYLED == 0)))
            self.kept[self._stock_phrases(walk.blocks)] = False
            if _is_product(head):
                self.kept &= ~self._second_copies()
        if kinds.QUOTE * 2 in walk.kinds:
            self.kept = self._with_attributions(self.kept)
        if self._size @ self.kept < _A_PARAGRAPH:
            self.kept = self.kept | self._wrapped_prose()
        self._by_markup_alone, self._before_facts = by_markup, self.kept
        self.is_fact = stated_facts(walk, self.kept, self.is_linked, bool(is_manual))
        if odds is not None:
            self.is_fact[lone_price(walk, self.kept | self.is_fact, self.is_linked)] = True
        self.is_fact[self.is_consent] = False
        self.kept = self.kept | self.is_fact
        if favour == "recall":
            self.kept = self.kept | self._in_doubt(odds)

    def own_blocks(self) -> np.ndarray:
        """Those that are not boilerplate by their markup, by which an empty page is told from a short one."""
        return self._by_markup_alone | (self._before_facts & (self._size > _A_PARAGRAPH))

    def _marked_main(self) -> np.ndarray:
        for landmark in (r.IN_MAIN, r.IN_ARTICLE):
            if not self._present & landmark:
                continue
            within = self._context & landmark != 0
            if (within & self.is_clear).any():
                return within
        return np.zeros(len(self._size), bool)

    def _by_markup(self, blocks: list[str], title: str) -> np.ndarray:
        doubts, is_text = self._context & DOUBTFUL, ~self.is_linked
        kept = self.is_clear.copy()
        if self._present & r.IN_HEADER:
            in_header = (self._context & r.IN_HEADER != 0) & ~self._is_inside
            kept &= ~in_header
            if not (kept & (self._kind == _H1)).any():
                kept |= self._headline_and_lead(in_header & self.is_clear & is_text)
        if self._present & r.IN_ASIDE:
            kept |= (doubts == r.IN_ASIDE) & self._is_inside & is_text
        hidden = (doubts == r.HIDDEN).nonzero()[0].tolist() if self._present & r.HIDDEN else []
        for index in hidden:  # an answer that a click shows
            answers = index and kept[index - 1] and (blocks[index - 1].endswith(("?", "？")) or doubts[index - 1])
            is_prose = self._is_inside[index] and is_text[index] and self._size[index] > _A_SENTENCE
            kept[index] = answers or is_prose
        if self._has_main:
            return kept & (self.in_main | is_text)
        return self._without_menus(kept, blocks, title)

    def _headline_and_lead(self, candidates: np.ndarray) -> np.ndarray:
        """A header that holds the page's only headline is part of its text from there on."""
        return candidates & np.maximum.accumulate(candidates & (self._kind == _H1))

    def _without_menus(self, kept: np.ndarray, blocks: list[str], title: str) -> np.ndarray:
        """Drops the runs of links that open and close a page of prose.

        On an index the links are the content, but for those above its headline.
        """
        if len(prose := (kept & ~self.is_linked).nonzero()[0]) in (0, np.count_nonzero(kept)):
            return kept
        start, end, links = prose[0], prose[-1] + 1, self._table[:, w.TALLIES + r.LINKS]
        is_index = (size := self._size[prose].sum()) < _A_PARAGRAPH
        starts_with_headline = self._kind[start] <= _H6 and blocks[start] in title and kept[start + 1 :].any()
        if (starts_with_headline or not is_index) and links[:start] @ kept[:start] >= 3:
            kept[:start] = False
        if is_index:
            return kept
        is_introduced = self._kind[end - 1] <= _H6 or blocks[end - 1][-1] not in ".!?。"
        if not is_introduced and links[end:] @ kept[end:] >= 3 and self._size[end:] @ kept[end:] <= size:
            kept[end:] = False
        return kept

    def _by_table(self, odds: np.ndarray) -> np.ndarray:
        """A table's rows stay or go together."""
        if not (is_later_row := self._kind == _ROW).any():
            return odds
        groups = (~is_later_row).cumsum()
        return (np.bincount(groups, odds * self._size) / np.maximum(np.bincount(groups, self._size), 1))[groups]

    def _by_odds(self, odds: np.ndarray) -> np.ndarray:
        """The best F1 comes of keeping what is likelier than half the F1 to be expected. So doubt lowers the bar."""
        chances = self._is_possible() / (1 + np.exp(-odds))
        content, bar = chances * self._size, 0.3
        whole = content.sum() + 1e-9
        for _ in range(3):
            kept = chances > bar
            bar = _LENIENCE * (content @ kept) / (self._size @ kept + whole)
        return chances > bar

    def _is_possible(self) -> np.ndarray:
        return (self._context & _NEVER_TEXT == 0) & (self._is_inside | (self._context & _BESIDE == 0))

    def _mended(self, kept: np.ndarray) -> np.ndarray:
        """Code is content, and so are the headings and terms over content, and a headline."""
        kept |= self.is_clear & (self._kind == _CODE)
        is_heading = self.is_clear & (self._kind <= _H6)
        is_term = self.is_clear & (self._kind == _TERM) & ~self.is_linked
        kept[:-1] |= (is_heading | is_term)[:-1] & kept[1:]
        headlines = is_heading & (self._kind == _H1) & ~self.is_linked
        if headlines.any() and not (kept & (self._kind == _H1)).any():
            kept[(headlines * (1 + self.in_main)).argmax()] = True
        return kept

    def _stock_phrases(self, blocks: list[str]) -> list[int]:
        """The labels of controls and advertisements, which the model may keep with the content around them."""
        short = (self.kept & (self._size <= _A_PHRASE) & (self._kind == ord(kinds.PARAGRAPH))).nonzero()[0].tolist()
        return [index for index in short if _STOCK_PHRASE.fullmatch(blocks[index])]

    def _second_copies(self) -> np.ndarray:
        """Shops send a product's description once for each size of screen."""
        first = self._table[:, w.TWIN]
        is_prose = (self._size > _A_SENTENCE) & (self._kind == ord(kinds.PARAGRAPH))
        return is_prose & (first != np.arange(len(first))) & self.kept[first]

    def _with_attributions(self, kept: np.ndarray) -> np.ndarray:
        """A quotation's footer says whose words they are."""
        is_quote = self._kind == ord(kinds.QUOTE)
        kept[1:] |= (is_quote & kept)[:-1] & (is_quote & (self._context & DOUBTFUL & ~r.NAMED == r.IN_FOOTER))[1:]
        return kept

    def _in_doubt(self, odds: np.ndarray | None) -> np.ndarray:
        is_unlikely = self._context & DOUBTFUL != 0 if odds is None else odds < _SURELY_BOILERPLATE
        is_suspect = self.is_linked | ~self.is_clear
        in_main = self.in_main & (self._context & r.IN_NAVIGATION == 0)
        return in_main | (self._is_possible() & (self._context & r.IN_NOSCRIPT == 0) & ~(is_unlikely & is_suspect))

    def _wrapped_prose(self) -> np.ndarray:
        """For a page with next to no text: a <nav> that was left open, or a wrapper named "sidebar-left"."""
        is_prose = ~self.is_linked & (self._size > _A_PARAGRAPH) & ~self.kept & ~self.is_consent
        if self._has_main:
            is_prose &= self._is_possible()
        if self._size @ is_prose < 4 * (self._size @ self.kept) or not is_prose.any():
            return self.kept
        doubts = self._context & DOUBTFUL
        return (doubts == doubts[(self._size * is_prose).argmax()]) & ~self.is_linked & ~self.is_consent


def _is_product(head: Head) -> bool:
    if head.meta.get("og:type") == "product":
        return True
    return any('"Product"' in data and "ItemList" not in data for data in head.linked_data)
