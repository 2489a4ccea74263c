"""What the layout reader makes of drawn pages."""

import random
import textwrap

import pytest

from crawlround.parse.model import ParsedPage
from crawlround.parse.pdf.layout import lay_out
from crawlround.parse.pdf.model import Box, Page, Word
from crawlround.parse.pdf.source import Source
from crawlround.parse.text.assembly import assemble
from crawlround.parse.text.markdown import to_markdown
from crawlround.parse.text.marks import set_blocks
from tests.support.pdfs import filler, pdf, table, text
from tests.support.web import prose

LOCKS = [["Lock", "Rise", "Gates", "Built"], ["Upper", "2.4", "", "1811"], ["Middle", "", "4", "1809"]]
MORE_LOCKS = [["Lower", "3.1", "2", "1815"], ["Tidal", "5.0", "6", ""], ["Stop", "0.2", "2", "1830"]]
LONG = "The keeper opens the upper paddles first, waits until the water is level on both sides, and only then"


def layout(*pages, **options):
    source = Source(pdf(*pages, **options))
    return lay_out([source.page(number + 1) for number in range(len(pages))], source.bookmarks())


def texts(*pages, **options):
    return [block.text for block in layout(*pages, **options).blocks]


def markdown(*pages, **options):
    parsed = ParsedPage()
    set_blocks(parsed, layout(*pages, **options).blocks)
    stored = assemble(parsed, ())
    return to_markdown(stored.text, stored.outline, stored.marks, "https://site.test/")


def rows(*pages):
    return [(block.kind, block.text.split("\t")) for block in layout(*pages).blocks if block.kind in "tr"]


def one_table(cells):
    return [("r" if number else "t", row) for number, row in enumerate(cells)]


def headings(*pages, **options):
    return [(block.level, block.text) for block in layout(*pages, **options).blocks if block.level]


@pytest.mark.parametrize(
    ("end", "start", "elsewhere", "whole"),
    [
        ("naviga-", "tion", "", "navigation"),
        ("tow-", "path", "The tow-path is wet.", "tow-path"),
        ("tow-", "path", "The towpath is wet.", "towpath"),
        ("Anglo-", "Dutch", "", "Anglo-Dutch"),
        ("12-", "metre", "", "12-metre"),
        ("well-", "known", "", "well-known"),
        ("up-", "and downstream", "", "up- and downstream"),
        ("https://site.test/", "locks", "", "https://site.test/locks"),
    ],
)
def test_the_end_of_a_line(end, start, elsewhere, whole):
    assert texts(text([f"{LONG} {end}", f"{start} follows."]) + text(elsewhere, y=300))[0] == f"{LONG} {whole} follows."


def test_a_paragraph_goes_on_past_footnote_footer_and_header():
    def margins(number):
        return text("Canal Trust, revision 7", y=40, size=8) + text(f"- {number} -", 290, 770, size=8)

    cited = "BT /plain 10 Tf 60 700 Td (Boats pay a toll.) Tj /plain 7 Tf 4 Ts (1) Tj 0 Ts ET\n"
    first = cited + text([LONG, f"{LONG} re-"], y=690) + text("1 Not in winter.", y=740, size=8)
    found = layout(margins(1) + first, margins(2) + text("leases the gate."))
    assert [(block.text, block.page) for block in found.blocks] == [
        ("Boats pay a toll.", 1),
        ("1 Not in winter.", 1),
        (f"{LONG} {LONG} releases the gate.", 1),
    ]
    assert found.running_text == ["Canal Trust, revision 7"]


def test_what_tops_some_pages_by_chance_is_no_header():
    pages = [text("Example", y=60, font="bold") + filler(n) if n % 3 == 0 else filler(n, 60) for n in range(9)]
    assert texts(*pages).count("Example") == 3


def test_lines_that_differ_in_a_number_are_no_header():
    lines = [f"Invoice {number}" for number in (4711, 380, 95)]
    assert set(lines) <= set(texts(*(text(line, y=60) + filler(line) for line in lines)))


@pytest.mark.parametrize("order", ["by column", "right first", "by row"])
def test_columns_are_read_one_after_the_other(order):
    story = prose("columns", 200)
    lines = textwrap.wrap(story, 48)
    half = len(lines) // 2
    drawn = [(n // half > 0, n - half * (n >= half), line) for n, line in enumerate(lines)]
    drawn.sort(key={"by column": lambda d: d[0], "right first": lambda d: -d[0], "by row": lambda d: d[1]}[order])
    page = "".join(text(line, 60 + 240 * is_right, 150 + 12 * row) for is_right, row, line in drawn)
    title = "A title that runs across both of the columns"
    assert " ".join(texts(text(title, size=20) + page)) == f"{title} {story}"


def test_columns_under_a_table_that_leaves_their_gutter_free():
    story = prose("columns", 100)
    lines = textwrap.wrap(story, 48)
    page = table(LOCKS + MORE_LOCKS, 100) + text(lines[:9], 60, 300) + text(lines[9:], 304, 300)
    assert rows(page) == one_table(LOCKS + MORE_LOCKS) and " ".join(texts(page)[6:]) == story


def test_bullets_that_are_drawn_as_shapes():
    assert markdown("50 701 4 4 re f 50 689 4 4 re f " + text(["Rope", "Fenders"])) == "- Rope\n- Fenders"


def test_lists_code_emphasis_and_links():
    page = (
        filler(1)
        + text(["• Rope", "• Fenders"], y=200)
        + text(["1. Bow", "2. Stern"], 80, 224)
        + text(["if wet:", "    bail(2)"], y=280, font="code")
        + "BT /plain 10 Tf 60 450 Td (Read ) Tj /bold 10 Tf (all) Tj /plain 10 Tf ( of it.) Tj ET\n"
        + text("the rules", y=400)
    )
    link = "/Annots [<< /Subtype /Link /Rect [58 396 110 410] /A << /S /URI /URI (/rules) >> >>]"
    assert markdown(page, page=link).split("\n\n")[1:] == [
        "- Rope\n- Fenders\n  1. Bow\n  2. Stern",
        "```\nif wet:\n    bail(2)\n```",
        "Read **all** of it.",
        "[the rules](https://site.test/rules)",
    ]


@pytest.mark.parametrize("leader", [" . " * 30, "." * 60])
def test_a_table_of_contents_loses_its_dots(leader):
    entries = [("Tolls", 2), ("Locks", 5), ("Weirs", 11)]
    assert texts(text([f"{name} {leader} {page}" for name, page in entries])) == ["Tolls 2", "Locks 5", "Weirs 11"]


def test_headings_by_their_fonts_and_numbers():
    first = text("Canal handbook", y=80, size=24) + text("Ada Brindley", y=120, size=13)
    first += text("1 Locks", y=200, size=16, font="bold") + filler(1, 230)
    second = text("1.1 Gates", font="bold") + filler(2, 120) + text("1.1.1 Hinges", y=300, font="bold") + filler(3, 320)
    second += text("Figure 2: A gate", y=500, font="bold") + filler(4, 520)
    assert headings(first, second) == [(1, "Canal handbook"), (2, "1 Locks"), (3, "1.1 Gates"), (4, "1.1.1 Hinges")]
    assert layout(first, second).title == "Canal handbook"


def test_bookmarks_name_headings_that_look_like_text():
    page = text("2. Winter closures") + filler(1, 130)
    assert headings(page) == []
    assert headings(page, bookmarks=[("Winter closures", 1), ("Not there", 1)]) == [(1, "2. Winter closures")]


def test_tags_name_headings_and_what_is_no_content():
    page = f"/H2 <</MCID 0>> BDC {text('Winter closures')} EMC /P <</MCID 1>> BDC {text('None.', y=112)} EMC"
    page += f" /Artifact BMC {text('Printed on Monday', y=770)} EMC"
    tree = [
        "<< /Type /StructTreeRoot /K [101 0 R 102 0 R] /ParentTree << /Nums [0 [101 0 R 102 0 R]] >> >>",
        *(f"<< /Type /StructElem /S /{role} /P 100 0 R /Pg 10 0 R /K {n} >>" for n, role in enumerate(["H2", "P"])),
    ]
    catalog = "/MarkInfo << /Marked true >> /StructTreeRoot 100 0 R"
    assert markdown(page, catalog=catalog, page="/StructParents 0", objects=tree) == "## Winter closures\n\nNone."


@pytest.mark.parametrize("ruled", [True, False])
class TestTables:
    def test_each_value_stays_under_its_title(self, ruled):
        assert rows(filler(1) + table(LOCKS + MORE_LOCKS, ruled=ruled)) == one_table(LOCKS + MORE_LOCKS)

    def test_a_cell_of_two_lines(self, ruled):
        drawn = [*LOCKS, [["Staircase at the", "old mill"], "9.0", "8", "1774"], *MORE_LOCKS]
        assert rows(table(drawn, ruled=ruled))[3] == ("r", ["Staircase at the old mill", "9.0", "8", "1774"])

    @pytest.mark.parametrize("repeats_head", [True, False])
    @pytest.mark.parametrize("count", [1, 3])
    def test_over_a_page_break(self, ruled, repeats_head, count):
        rest = LOCKS[:repeats_head] + MORE_LOCKS[:count]
        pages = filler(1) + table(LOCKS, 690, ruled), table(rest, 50, ruled, bold_head=repeats_head) + filler(2, 300)
        assert rows(*pages) == one_table(LOCKS + MORE_LOCKS[:count])
        assert [block.page for block in layout(*pages).blocks if block.kind in "tr"] == [1] * 3 + [2] * count

    def test_a_head_on_every_page_is_no_running_header(self, ruled):
        bodies = [[[f"Lock {page}{n}", f"{n}.5", str(n), f"18{page}{n}"] for n in range(4)] for page in range(4)]
        found = rows(*(table(LOCKS[:1] + body, 40, ruled) for body in bodies))
        assert found == one_table(LOCKS[:1] + [row for body in bodies for row in body])


def test_a_title_over_two_columns_stands_in_both():
    drawn = [["Lock", "Metres", None], ["", "Long", "Wide"], ["Upper", "22", "4"]]
    assert rows(table(drawn, ruled=True))[0] == ("t", ["Lock", "Metres", "Metres"])


def test_a_frame_around_text_is_no_table():
    assert texts(filler(1) + "50 600 500 120 re S") == texts(filler(1))


def test_a_page_on_its_side_and_a_watermark():
    watermark = "BT /bold 60 Tf 0.7 0.7 -0.7 0.7 150 200 Tm (DRAFT) Tj ET"
    assert texts(f"q 0 1 -1 0 800 0 cm {filler(1, 300)} Q {watermark}") == texts(filler(1))


def test_what_was_filled_into_a_form_or_noted_beside_it():
    field = "<< /Type /Annot /Subtype /Widget /FT /Tx /T (boat) /V (Kingfisher) /Rect [120 696 300 712] >>"
    note = "<< /Subtype /Text /Rect [0 0 9 9] /Contents (Ask the keeper) >>"
    options = {"catalog": "/AcroForm << /Fields [100 0 R] >>", "page": f"/Annots [100 0 R {note}]", "objects": [field]}
    assert texts(text("Name of boat:"), **options) == ["Name of boat: Kingfisher", "Ask the keeper"]


def random_page(chance, number):
    """Words on a coarse grid, so that they line up as tables and columns do."""
    signs = ["12", "3.5", "•", "1.", "(4)", "-", "of", "Table 1", "Chapter", "mid-", "....", "=", "א", "漢", "*", "#"]
    page, y = Page(number, 600, 800), 200.0
    for _ in range(chance.randrange(30)):
        y += chance.choice([0, 4, 12, 12, 12, 18, 40])
        size, style = chance.choice([10, 10, 10, 10, 7, 16]), chance.choice([0, 0, 0, 1, 2, 4])
        for x in sorted(chance.sample(range(0, 560, chance.choice([28, 70])), chance.randint(1, 7))):
            word = chance.choice(signs) if chance.random() < 0.6 else f"w{number}x{len(page.words)}x"
            end = x + chance.choice([0, 10, 25, 25, 66])
            page.words.append(Word(word, x, end, y, size, style, len(page.words)))
    for _ in range(chance.choice([0, 0, 30])):
        x, top, length = 70 * chance.randrange(8), 200 + 36 * chance.randrange(9), chance.choice([70, 140, 560])
        page.rules.append(chance.choice([Box(x, top, x + length, top), Box(x, top, x, top + length)]))
    return page


def test_any_layout_is_read_and_loses_no_word():
    for seed in range(300):
        chance = random.Random(seed)
        pages = [random_page(chance, number) for number in (1, 2)]
        unique = {word.text for page in pages for word in page.words if word.text[0] == "w"}
        found = " ".join(block.text for block in lay_out(pages, []).blocks)
        assert [word for word in unique if word not in found] == [], seed
