import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crawlround.parse.model import ParsedPage
from crawlround.parse.text.assembly import finish
from crawlround.parse.text.marks import set_blocks
from crawlround.parse.text.model import Block, Span
from crawlround.reports.chunks import chunks_of
from tests.support.pages import URL, text_of
from tests.support.web import prose


def stored(text, outline, marks=None):
    return {"url": URL, "title": "T", "language": None, "opt_out": [], "text": text, "outline": outline, "marks": marks}


def chunks(html, size=300):
    text = text_of(f"<body><main>{html}</main>")
    return chunks_of(stored(text.text, text.outline, text.marks), size)


def rendered(chunk):
    return MarkdownIt().enable("table").render(chunk["text"])


def chunks_from(*blocks, size=300):
    set_blocks(parsed := ParsedPage(), list(blocks))
    text = finish(parsed, frozenset())
    return chunks_of(stored(text.text, text.outline, text.marks), size)


def test_chunks_follow_sections():
    found = chunks_from(
        *(Block("p", "Before all."), Block("1", "Pump"), Block("2", "Installing", anchor="set up")),
        *(Block("p", "Unpack it."), Block("3", "On Linux"), Block("p", "Use apt.")),
        *(Block("2", "Nothing here", anchor="empty"), Block("2", "Using it"), Block("u", "Prime"), Block("u", "Start")),
    )
    assert [(chunk["headings"], chunk["link"].removeprefix(URL), chunk["text"]) for chunk in found] == [
        ([], "", "Before all."),
        (["Pump", "Installing"], "#set%20up", "## Installing\n\nUnpack it."),
        (["Pump", "Installing", "On Linux"], "#set%20up", "### On Linux\n\nUse apt."),
        (["Pump", "Nothing here"], "#empty", "## Nothing here"),
        (["Pump", "Using it"], "", "## Using it\n\n- Prime\n- Start"),
    ]
    assert [chunk["position"] for chunk in found] == list(range(5))


def test_an_edit_leaves_the_other_sections_ids_alone_even_where_texts_repeat():
    def page(first):
        return "".join(
            f"<h2>{n}</h2><h3>Returns</h3><p>{t}</p>" for n, t in (("a", first), ("b", "None."), ("b", "None."))
        )

    before, after = ([chunk["id"] for chunk in chunks(page(first))] for first in ("None.", prose(1, 200)))
    assert len(set(before)) == 3 and after[-2:] == before[-2:] and before[0] not in after


def test_of_two_sections_that_are_alike_the_one_not_edited_keeps_its_id():
    example = "<h3>Example</h3><p>Call it {}.</p>"
    before, after = (chunks(example.format(first) + example.format("twice")) for first in ("twice", "once"))
    assert before[0]["id"] != before[1]["id"] == after[1]["id"]


def test_code_and_tables_stay_whole_where_they_fit():
    code = "\n".join(f"step({n})" for n in range(25))
    rows = "".join(f"<tr><td>row {n}<td>{n}" for n in range(12))
    _, second, third = chunks(f"<p>{'Word ' * 40}</p><pre>{code}</pre><table><tr><th>Name<th>Size{rows}</table>")
    assert second["text"] == f"```\n{code}\n```" and rendered(third).count("<tr>") == 13


def test_a_split_table_repeats_its_header_and_split_code_its_fences():
    rows = "".join(f"<tr><td>row {n}<td>{n}" for n in range(100))
    parts = chunks(f"<h2>Sizes</h2><table><tr><th>Name<th>Size{rows}</table>")
    assert len(parts) > 3 and all("<th>Name</th>" in rendered(part) for part in parts)
    assert re.findall(r"<td>(\d+)<", "".join(map(rendered, parts))) == list(map(str, range(100)))
    code = "\n".join(f"    step({n})" for n in range(100))
    parts = chunks(f"<pre>def all():\n{code}</pre>")
    assert (
        "\n".join(part["text"].removeprefix("```\n").removesuffix("\n```") for part in parts) == f"def all():\n{code}"
    )


def test_prose_is_cut_between_sentences_and_never_within_a_link():
    parts = chunks(f"<h2>Long</h2><p>{'This is one whole sentence. ' * 50}</p>")
    assert parts[0]["text"].startswith("## Long\n\nThis") and all(part["text"].endswith("sentence.") for part in parts)
    spans = [Span(40 * n + 10, 40 * n + 38, "a", f"/{n}") for n in range(30)]
    linked = chunks_from(Block("p", "See there the page that has its number, " * 30, spans))
    assert "".join(map(rendered, linked)).count("<a href") == 30


def test_a_chunk_stays_within_its_page_of_a_pdf():
    found = chunks_from(Block("p", "One.", page=1), Block("p", "Two.", page=2), Block("p", "More.", page=2))
    assert [(c["link"], c["text"]) for c in found] == [(f"{URL}#page=1", "One."), (f"{URL}#page=2", "Two.\n\nMore.")]


def test_a_page_of_format_1_has_chunks_without_anchors():
    found = chunks_of(stored("Pump\n\nIt pumps.\n\nUse\n\nStart\n\nStop", "1p2nn"), 100)
    assert [(chunk["link"], chunk["text"]) for chunk in found] == [
        (URL, "# Pump\n\nIt pumps."),
        (URL, "## Use\n\n1. Start\n2. Stop"),
    ]
    assert chunks_of(stored("", ""), 100) == []


lines = st.lists(st.sampled_from(["x", "xx. ", "x" * 70, " ", "\n", "\t", "。", "`", "|"]), max_size=40).map("".join)
blocks = st.tuples(st.sampled_from("p123qcuvntrr"), lines.map(lambda text: re.sub("\n+", "\n", f"x{text}x")))


@settings(deadline=None, derandomize=True, database=None, max_examples=150)
@given(st.lists(blocks, max_size=8), st.integers(50, 400))
def test_no_chunk_is_too_long_and_no_text_is_lost(listed, size):
    # Only the text of blocks that are never repeated is counted.
    texts = [text.replace("x", "y") if kind in "pqcuvn" else text for kind, text in listed]
    found = chunks_of(stored("\n\n".join(texts), "".join(kind for kind, _ in listed)), size)
    assert all(0 < len(chunk["text"]) <= size for chunk in found)
    assert len({chunk["id"] for chunk in found}) == len(found)
    assert sum(chunk["text"].count("y") for chunk in found) == "".join(texts).count("y")
