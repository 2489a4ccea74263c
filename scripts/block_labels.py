"""Which of a page's blocks are content, by the page's labelled text."""

from collections import Counter, defaultdict

import numpy as np

from benchmarks.support.labelled import WORD, Page

_WEIGHT_OF_A_PASSAGE = 0.12  # a page with a whole text weighs about 1


def label_blocks(page: Page, blocks: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each block's share of content, and how much the page's score depends on it."""
    if "text" not in page or not blocks:
        return _by_passages(page, blocks)
    words = [WORD.findall(block.lower()) for block in blocks]
    wanted = WORD.findall(page["text"].lower())
    sizes = np.array(list(map(len, words)), int)
    shares = _shares(words, sizes, wanted)
    around = np.convolve(shares, [1, 2, 3, 0, 3, 2, 1])[3:-3] / 12
    lines = Counter(tuple(WORD.findall(line)) for line in page["text"].lower().split("\n"))
    shares[
        [0 < len(each) < 3 and tuple(each) in lines and near > 0.1 for each, near in zip(words, around, strict=True)]
    ] = 1
    _unlabel_copies(words, wanted, shares, around)
    return shares, (sizes + 0.5) / (len(wanted) + 0.15 * sizes.sum() + 1)


def _shares(words: list[list[str]], sizes: np.ndarray, wanted: list[str]) -> np.ndarray:
    """A word is content if it lies in a run of three that the labelled text has too."""
    runs = set(zip(wanted, wanted[1:], wanted[2:], strict=False))
    flat = [word for each in words for word in each]
    starts = [run in runs for run in zip(flat, flat[1:], flat[2:], strict=False)]
    covered = np.convolve([*starts, 0, 0], [1, 1, 1])[: len(flat)] > 0
    shares = np.bincount(np.repeat(np.arange(len(words)), sizes), covered, len(words)) / np.maximum(sizes, 1)
    return np.clip((shares - 0.3) / 0.5, 0, 1)  # any two texts on one subject share some runs


def _unlabel_copies(words: list[list[str]], wanted: list[str], shares: np.ndarray, around: np.ndarray) -> None:
    """Of blocks that say the same, only as many are content as the labelled text has: those amid other content."""
    copies = defaultdict(list)
    for index, each in enumerate(words):
        if shares[index]:
            copies[" ".join(each)].append(index)
    text = f" {' '.join(wanted)} "
    for said, indexes in copies.items():
        if len(indexes) > 1:
            indexes.sort(key=lambda index: -round(around[index], 1))
            shares[indexes[max(1, text.count(f" {said} ")) :]] = 0


def _by_passages(page: Page, blocks: list[str]) -> tuple[np.ndarray, np.ndarray]:
    lines = [" ".join(block.split()) for block in blocks]
    shares, weights = np.zeros(len(blocks)), np.zeros(len(blocks))
    for share, passages in enumerate([page.get("without", []), page.get("with", [])]):
        for passage in passages:
            passage = " ".join(passage.split())
            if found := [index for index, line in enumerate(lines) if passage in line]:
                shares[found], weights[found] = share, _WEIGHT_OF_A_PASSAGE / len(found) ** (1 + share)
    return shares, weights
