import pytest
from simhash import Simhash
from xxhash import xxh3_64_intdigest

from crawlround.dedup.fingerprint import Fingerprint, fingerprints
from crawlround.dedup.sketch import resemblances
from crawlround.parse.model import ParsedPage
from crawlround.parse.text.assembly import finish
from crawlround.parse.text.terms import weigh
from tests.support.pages import draft_of, fingerprint_of, keys_of, weights_of
from tests.support.web import prose

TEXT = prose("text", 300)


@pytest.mark.parametrize(
    "html",
    [
        "a b",
        f"<title>Größe</title><b>bold</b> 2024 {TEXT}",
        "sale " * 700 + TEXT,
        "网络爬虫" * 40,
        prose("long", 12_000),
    ],
    ids=["ties", "weighted", "repeated", "chinese", "long"],
)
def test_simhash_is_that_of_the_simhash_package(html):
    features = [(term, weight) for term, weight in weights_of(html).items() if not term.isdigit()]
    assert keys_of(html).simhash % 2**64 == Simhash(features, hashfunc=xxh3_64_intdigest).value


def test_a_page_gets_the_same_terms_and_keys_whatever_is_weighed_with_it():
    pages = [
        "",
        f"<title>zebra only</title><h2>b a</h2>{TEXT}",
        "<b>z</b>ebra a",
        "<title>a a</title>",
        "x" * 101,
        TEXT,
    ]
    pages += [f"<meta name=keywords content='a, é'><b>é</b> 12 {prose(n, 40)}" for n in range(3)] + [""]
    parsed_pages = [draft_of(html) for html in pages]
    texts = [finish(parsed, frozenset()) for parsed in parsed_pages]
    together = weigh(texts)
    assert fingerprints(parsed_pages, texts, together) == [keys_of(html) for html in pages]
    terms, weights = (lists.to_pylist() for lists in together.as_lists())
    assert terms == [list(weights_of(html)) for html in pages]
    assert weights == [list(weights_of(html).values()) for html in pages]


@pytest.mark.parametrize(
    ("first", "second", "are_copies"),
    [
        (f"<title>A</title>{TEXT}", f"<title>B</title><p>{TEXT}", True),
        (f"<title>A</title>{prose(1, 10)}", f"<title>A</title><p>{prose(1, 10)}", True),
        (f"<title>A</title>{prose(1, 10)}", f"<title>B</title>{prose(1, 10)}", False),
        ("Photo <img src=1>", "Photo <img src=1>", True),
        ("Photo <img src=1>", "Photo <img src=2>", False),
        (
            f"<img src=1><footer><a href=/>{TEXT}</a></footer>",
            f"<img src=2><footer><a href=/>{TEXT}</a></footer>",
            False,
        ),
    ],
    ids=range(6),
)
def test_exact_key(first, second, are_copies):
    assert (keys_of(first).exact == keys_of(second).exact) == are_copies


def test_files_without_text_differ_by_their_bodies():
    first, second = (fingerprint_of(parsed) for parsed in (ParsedPage(body_id=1), ParsedPage(body_id=2)))
    assert first.exact != second.exact
    assert first == Fingerprint(first.exact, 0, None)


@pytest.mark.parametrize("length", [40, 400, 4000])
@pytest.mark.parametrize("shared", [0, 0.5, 0.9, 1])
def test_sketch_estimates_the_overlap_of_shingles(length, shared):
    offset = round(length * (1 - shared))
    first, second = (keys_of(" ".join(f"w{n + start}" for n in range(length))).sketch for start in (0, offset))
    jaccard = max(0, length - 2 - offset) / (length - 2 + offset)
    assert resemblances(first, [second])[0] == pytest.approx(jaccard, abs=0.1)


def test_an_endless_word_does_not_upset_the_sketch():
    assert resemblances(keys_of(TEXT).sketch, [keys_of(f"{'x' * 200} {TEXT}").sketch])[0] > 0.95
