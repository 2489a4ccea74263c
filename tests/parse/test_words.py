from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlround.parse.text.words import index_words


def split_words(*passages):
    words = index_words(list(passages))
    return [words.vocabulary.take(words.of(number)).to_pylist() for number in range(len(passages))]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Hello, snake_case World-2!", "hello snake_case world 2"),
        ("“Quoted”—text…", "quoted text"),
        ("Größe, ÉTÉ, e\u0301te\u0301", "größe été été"),
        ("hy\u00adphen", "hyphen"),
        ("ﬁne Ｗide ½", "fine wide 1 2"),
        ("Привет, МИР", "привет мир"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("网络爬虫，Python医院。", "网络 爬虫 python 医院"),
        ("東京へ行く", "東京 京へ へ行 行く"),
        ("ภาษา", "ภา าษ ษา"),
        ("한국어 문장", "한국어 문장"),
        pytest.param("e" + "\u0316\u0301" * 100_000, "e", id="endless accents"),
        (" …! ", ""),
    ],
)
def test_words(text, words):
    assert split_words(text) == [words.split()]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.text(), max_size=5))
def test_passages_do_not_run_into_each_other(passages):
    assert split_words(*passages) == [split_words(passage)[0] for passage in passages]


@settings(deadline=None, derandomize=True)
@given(st.lists(st.lists(st.text("ab", min_size=1, max_size=18), max_size=150), max_size=4))
def test_words_are_told_apart_and_counted_in_each_passage(passages):
    words = index_words(list(map(" ".join, passages)))
    vocabulary = words.vocabulary.to_pylist()
    pairs, counts = words.counted()
    counted = [(pair // len(vocabulary), vocabulary[pair % len(vocabulary)]) for pair in pairs]
    expected = Counter((number, word) for number, passage in enumerate(passages) for word in passage)
    assert list(zip(counted, counts, strict=True)) == sorted(expected.items())
