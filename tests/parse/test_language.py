import pytest

from crawlround.parse.text.language import guess_language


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
    assert guess_language([text]) == language
