import pytest

from crawlround.meaning.stems import stems


@pytest.mark.parametrize(
    ("language", "text", "query"),
    [
        (None, "The FERRIES were filling up", "ferry"),
        ("en-GB", "a naïve café", "naive cafes"),
        ("de", "Die Häuser der Stadt", "Haus"),
        ("de", "Fahr\u00adkarten", "Fahrkarte"),
        ("fr", "l'horaire des bateaux", "horaires"),
        ("ru", "Расписание поездов", "расписания"),
        ("tr", "İSTANBUL", "istanbul"),
        ("hi", "यह हिन्दी भाषा है", "हिन्दी"),
        ("zh", "我们在北京大学学习Python编程", "北京大学"),
        ("zh", "我的猫很可爱", "猫"),
        ("ja", "東京のﾎﾃﾙを予約する", "ホテル"),
        ("ko", "서울에서 만나요", "서울"),
        ("th", "ตารางเวลารถไฟกรุงเทพ", "รถไฟ"),
        ("en", "half a pair \ud800 of surrogates", "pair of surrogate"),
    ],
)
def test_a_query_is_a_run_of_its_texts_stems(language, text, query):
    wanted = stems(query, language)
    assert wanted and f" {' '.join(wanted)} " in f" {' '.join(stems(text, language))} "


def test_words_with_signs_stay_whole():
    assert stems("हिन्दी भाषा", "hi") == ["हिन्दी", "भाषा"]


@pytest.mark.parametrize(
    ("language", "text", "left"),
    [
        ("en", "How do I parse JSON?", "parse JSON"),
        ("de", "Wo ist die Fähre?", "Fähre"),
        ("tr", "bir gemi", "bir gemi"),
    ],
)
def test_stop_words_can_be_left_out(language, text, left):
    assert stems(text, language, stop_words=False) == stems(left, language)
