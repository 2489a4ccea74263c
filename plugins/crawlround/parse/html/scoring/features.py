"""Describes each block of a page by numbers: what it is, and what surrounds it.

A change here needs a new model: see scripts/train_model.py.
"""

import numpy as np

from crawlround.parse.html import rule as r
from crawlround.parse.html import walker as w
from crawlround.parse.html.head import Head
from crawlround.parse.html.walker import Walk
from crawlround.parse.native.library import kernel, lent
from crawlround.parse.text import kinds

WORD_BUCKETS = 1 << 15
WORDS = 12  # of each block are weighed

_LETTERS = bytes(ord(chr(b).lower()) if chr(b).isalpha() and b < 128 else b if b >= 128 else 0 for b in range(256))
_LETTERS = _LETTERS[:48] + b"0" * 10 + _LETTERS[58:]
_CONTEXTS = np.array(
    [
        *(r.IN_MAIN, r.IN_ARTICLE, r.IN_NAVIGATION, r.IN_FOOTER, r.IN_ASIDE, r.IN_HEADER, r.IN_FORM, r.IN_FIGURE),
        *(r.IN_CONTROL | r.IN_NOSCRIPT, r.HIDDEN, r.NAMED, r.IN_LIST, r.IN_SUBLIST, r.STYLED),
    ],
    np.int64,
)
_DOUBTFUL = r.IN_NAVIGATION | r.IN_FOOTER | r.IN_ASIDE | r.IN_CONTROL | r.IN_NOSCRIPT | r.NAMED
_KINDS = np.zeros(128, np.float32)
for _rank, _kinds in enumerate(["1", "2", "3", "456", "u", "vw", kinds.NUMBERED, "pd", "q", "tr", "c"]):
    _KINDS[list(_kinds.encode())] = _rank
_ENDINGS = np.zeros(1 << 16, np.float32)  # by a block's last two bytes
for _rank, _ends in enumerate(["0123456789", "…»›>→", ")]", ":：", "?？", "!！", '"”“’', ".。"], 1):
    _ENDINGS[[int.from_bytes(end.encode()[-2:]) for end in _ends]] = _rank
_SENTENCE_END = 5
_A_SENTENCE = 50  # characters
_PAGE_TYPES = (("Product",), ("Article", "BlogPosting"), ("Forum", "QAPage"), ("ItemList", "CollectionPage"))
_WINDOWS = np.array([[-1, 0], [1, 2], [-4, 0], [1, 5]], np.int32).T[:, None, :]
_SUMMED = [
    w.COUNT,
    w.CHARACTERS,
    w.LINKED,
    *(w.TALLIES + each for each in (r.DIGITS, r.PICTURES, r.CONTROLS, r.HEADINGS)),
]


def hashed_words(utf8: bytes, count: int, most: int = WORDS) -> np.ndarray:
    """For each of `count` texts that end with NUL, the buckets of its first words, and then 0."""
    buckets = np.zeros((count, most), np.int32)
    kernel().hash_words(*lent(utf8), *lent(_LETTERS), most, WORD_BUCKETS, *lent(buckets, np.int32))
    return buckets


def describe_blocks(walk: Walk, head: Head, url: str, word_weights: np.ndarray) -> np.ndarray:
    """A row for each block."""
    table, count = walk.table, len(walk.blocks)
    numbers = table.astype(np.float32)
    size, context = numbers[:, w.CHARACTERS], walk.contexts
    buckets = hashed_words(walk.utf8, count)
    said = np.maximum((buckets > 0).sum(1, dtype=np.float32), 1)
    wording = word_weights.take(buckets).sum(1, dtype=np.float32) / np.sqrt(said)
    about = np.zeros(WORD_BUCKETS, np.uint8)
    about[hashed_words(f"{head.title or ''} {head.meta.get('description', '')}\0".encode(), 1, 60)] = 1
    about[0] = 0
    topic = about.take(buckets).sum(1, dtype=np.float32) / said
    ending, kind = _ENDINGS.take(table[:, w.LAST_CHARACTER]), _KINDS.take(table[:, w.KIND])
    index = np.arange(count, dtype=np.int32)
    is_first = table[:, w.TWIN] == index
    is_clear = (context & _DOUBTFUL == 0) & is_first
    prose = (
        (size - numbers[:, w.LINKED]) * (((ending >= _SENTENCE_END) & (size > _A_SENTENCE)) | (size > 200)) * is_clear
    )
    names = numbers[:, w.NAMES_SUM]

    measures = np.zeros((count + 1, len(_SUMMED) + 5))
    measures[1:, : len(_SUMMED)] = numbers[:, _SUMMED]
    measures[1:, len(_SUMMED) :] = np.array([prose, names * size, wording * size, topic * size, is_clear * size]).T
    sums = measures.cumsum(0)
    whole = np.maximum(sums[-1], 1)
    P = len(_SUMMED)
    headline = int((((kind == 0) + 0.1 * (kind < 3)) * (topic + 0.3) * np.minimum(said, 4) * (1 + is_clear)).argmax())
    bounds = np.empty((2, count, 9), np.int32)
    bounds[:, :, :4] = table[:, w.SCOPES].reshape(count, 4, 2).transpose(2, 0, 1)
    bounds[:, :, 4:8] = np.minimum(np.maximum(index[:, None] + _WINDOWS, 0), count)
    bounds[0, :, 8], bounds[1, :, 8] = np.minimum(index, headline), np.maximum(index, headline)
    within = (sums.take(bounds[1], 0) - sums.take(bounds[0], 0)).astype(np.float32)
    shares = within / np.maximum(within[:, :, 1:2], 1)
    shares[:, :, 1] = within[:, :, 1] / whole[1]
    of_prose = within[:, :, P] / whole[P]
    has_headline = (bounds[0, :, :4] <= headline) & (headline < bounds[1, :, :4])
    densest = int((of_prose[:, 0] * shares[:, 0, P]).argmax())
    first, end = bounds[:, densest, 0]
    has_densest = (bounds[0, :, :4] <= densest) & (densest < bounds[1, :, :4])
    alike, twins = table[:, w.ALIKE], table[:, w.TWIN]
    group_count = np.bincount(alike).take(alike)
    group = [np.bincount(alike, each).take(alike) for each in (size, prose, numbers[:, w.LINKED], wording * size)]
    linked_data = "".join(head.linked_data)[:20_000]
    marked = (context[:, None] & _CONTEXTS) != 0
    page = [
        *(count, whole[1], whole[P], whole[P] / whole[-1], whole[2] / whole[1], url.rstrip("/").count("/")),
        *(size @ marked[:, :2] / whole[1]),
        *(any(f'{name}"' in linked_data for name in names) for names in _PAGE_TYPES),
        {"article": 1, "website": 2, "product": 3}.get(head.meta.get("og:type", ""), 0),
        *(of_prose[densest, 0], prose[prose > 0].mean() if prose.any() else 0),
    ]
    columns = [
        *(
            kind,
            ending,
            wording,
            topic,
            prose,
            is_first,
            np.bincount(twins).take(twins),
            kind.take(index - 1),
            kind.take(index + 1, mode="wrap"),
        ),
        *(ending.take(index - 1), index - headline, np.minimum(index - first, 0) + np.maximum(index - end + 1, 0)),
        *(sums[:-1, P] / whole[P], sums[:-1, 1] / whole[1], size / whole[1], has_headline.sum(1), has_densest.sum(1)),
        *(
            group_count,
            group[0] / whole[1],
            group[1] / whole[P],
            group[0] / group_count,
            group[2] / group[0],
            group[3] / group[0],
        ),
        *(
            numbers[:, w.DEPTH] - numbers[densest, w.DEPTH],
            names - names[densest],
            index - bounds[0, :, 0],
            bounds[1, :, 0] - index,
        ),
    ]
    parts = [
        np.array(columns, np.float32).T,
        numbers[:, [w.DEPTH, w.NAMES_SUM, w.NAMES_LEAST, w.NAMES_MOST, w.NAMES_NEAR, w.CHARACTERS]],
        numbers[:, w.LINKED : w.TALLIES + r.ELEMENTS] / size[:, None],
        numbers[:, w.TALLIES + r.ELEMENTS :],
        marked,
        shares.reshape(count, -1),
        of_prose,
        within[:, :, 1] / np.maximum(within[:, :, 0], 1),
        within[:, :, 0],
        np.broadcast_to(np.array(page, np.float32), (count, len(page))),
    ]
    return np.concatenate(parts, axis=1, out=np.empty((count, sum(part.shape[1] for part in parts)), np.float32))
