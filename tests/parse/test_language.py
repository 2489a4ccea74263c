import pytest

from crawlround.parse.metadata.language import language_of
from crawlround.parse.model import ParsedPage

DANISH = (
    "Færgen sejler fra havnen hver morgen klokken syv, og turen til øen tager omkring halvanden time. "
    "Hvis det blæser meget, bliver afgangen aflyst."
)
ENGLISH = "The river rises in the hills and flows to the sea, which is not far from this town. Boats moor at its mouth."
NORWEGIAN = "Ferja går frå hamna kvar morgon klokka sju, og turen til øya tek om lag halvannan time når vêret er godt."


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "The river rises in the hills and flows to the sea, which is not far from this town."),
        ("de", "Der Fluss entspringt in den Bergen und fließt zu dem Meer, das nicht weit von der Stadt ist."),
        ("fr", "La rivière naît dans les collines et coule vers la mer, qui est proche de ce village."),
        ("es", "El río nace en las colinas y corre hacia el mar, que está cerca del pueblo con su puerto."),
        ("ru", "Река берёт начало на холмах и течёт к морю, но это не так далеко, как кажется из города."),
        ("zh", "这条河发源于山区，向东流入大海。"),
        ("ja", "この川は山から海へ流れています。"),
        ("ko", "이 강은 산에서 바다로 흐릅니다."),
        (None, "Error 404"),
        (None, ""),
    ],
)
def test_guess(language, text):
    assert language_of(ParsedPage(blocks=[text])) == language


@pytest.mark.parametrize(
    ("declared", "blocks", "block_kinds", "language"),
    [
        ("en", [DANISH], "p", "da"),
        ("en", ["\x85\ufffe" + DANISH + "\x01"], "p", "da"),
        ("en-GB", [ENGLISH], "p", "en-GB"),
        ("da", ["Thanks for reading"], "p", "da"),
        ("da", [DANISH, ENGLISH], "pp", "da"),
        ("da", ["Kør dette:", ENGLISH * 3], "pc", "da"),
        ("nb", [NORWEGIAN], "p", "nb"),
        ("nds", [DANISH], "p", "nds"),
    ],
)
def test_only_plain_evidence_overrules_a_declaration(declared, blocks, block_kinds, language):
    assert language_of(ParsedPage(language=declared, blocks=blocks, block_kinds=block_kinds)) == language
