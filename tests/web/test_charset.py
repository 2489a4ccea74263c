import codecs

import pytest
from webencodings.labels import LABELS

from crawlround.web.charset import to_text

RUSSIAN = "Сегодня на реке хорошая погода, и мы пойдём гулять."


@pytest.mark.parametrize(
    ("head", "words", "codec", "label"),
    [
        ("\ufeff", RUSSIAN, "utf-8", "windows-1251"),
        ("\ufeff", RUSSIAN, "utf-16-le", "utf-8"),
        ("\ufeff", RUSSIAN, "utf-16-be", None),
        ("", RUSSIAN, "utf-16-le", None),
        ("", RUSSIAN, "utf-8", "utf-16"),
        ("<meta charset=utf-8>", RUSSIAN, "koi8-r", '"KOI8-R"'),
        ("<meta charset='koi8-r'/>", RUSSIAN, "koi8-r", "nonsense"),
        ("<meta charset=koi8-r/>", RUSSIAN, "koi8-r", "base64"),
        ("<meta charset=none><META CHARSET = ' cp866'>", RUSSIAN, "cp866", None),
        ('<meta content="text/html;charset=koi8-r" http-equiv=Content-Type>', RUSSIAN, "koi8-r", None),
        ('<meta name=description content="on charset=koi8-r">', RUSSIAN, "utf-8", None),
        ("<!-- <meta charset=koi8-r> --><script>'<meta charset=gbk>'</script>", RUSSIAN, "utf-8", None),
        (f"<style>{' ' * 5000}</style><meta charset=iso-8859-15>", "5 €", "iso8859-15", None),
        (f"<STYLE>{' ' * 20_000}</STYLE><META CHARSET=ISO-8859-15>", "5 €", "iso8859-15", None),
        ("<meta charset=utf-16>", RUSSIAN, "utf-8", None),
        ('<?xml version="1.0" encoding="ISO-8859-15"?>', "5 €", "iso8859-15", None),
        ("", "“5 €”", "cp1252", "iso-8859-1"),
        ("", "“5 €”", "cp1252", "us-ascii"),
        ("", "繁體與简体", "gb18030", "gb2312"),
        ("", "①髙", "cp932", "Shift_JIS"),
        ("", "똠방각하", "cp949", "ks_c_5601-1987"),
        ("", "“สวัสดี”", "cp874", "tis-620"),
        ("", RUSSIAN, "cp1251", None),
        ("", "Un café très chaud", "cp1252", None),
        ("", "Price £5 © 2020", "cp1252", None),
        ("", "Die Größe der Häuser ändert sich", "cp1252", None),
        ("", "Dziś będzie ładna pogoda, więc pójdziemy się przejść nad rzekę. Proszę wziąć płaszcz.", "cp1250", None),
        ("", "今天天气很好，我们去河边散步。", "gb18030", None),
        ("", "今日は良い天気ですね。", "cp932", None),
        ("", "今日は良い天気ですね。", "iso2022_jp_ext", None),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_the_charset_a_browser_would_pick(head, words, codec, label):
    page = f"{head}<p>{words}</p>"
    header = f"text/html; charset={label}" if label else "text/html"
    assert to_text(page.encode(codec), header) == (page.lstrip("\ufeff"), codec)


def test_damaged_utf8_is_still_utf8():
    assert to_text(RUSSIAN.encode() + b"\xd0") == (RUSSIAN + "\ufffd", "utf-8")
    assert to_text(b"\xa9" + RUSSIAN.encode()) == ("\ufffd" + RUSSIAN, "utf-8")


def test_plain_text_does_not_declare_its_charset():
    assert to_text("<meta charset=gbk> é".encode(), markup=False) == ("<meta charset=gbk> é", "utf-8")


def test_every_label_of_the_web_gives_a_python_codec():
    for label in LABELS:
        text, charset = to_text(b"plain \xe4\xff", f"text/html; charset={label}")
        assert text.startswith("plain") and codecs.lookup(charset)
