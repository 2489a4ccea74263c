import pytest

from crawlround.config.model import Settings
from crawlround.config.seeds import parse_seed, read_seeds
from crawlround.errors import UsageError

A, B = "https://a.test/", "https://b.test/find?x=1,2"


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_seeds(Settings(seeds=str(tmp_path / name)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.txt", f"\ufeff{A}\r\n\ufeff{B}\r\n"),
        ("s.txt", f"{A}\r{B}"),
        ("s.txt", f"{A}\n{B}\n".encode("utf-16")),
        ("s.txt", f"{A}\n{B}\n".encode("utf-16-le")),
        ("s.txt", f"# café\n{A}\n{B}\n".encode("cp1252")),
        ("s.txt", f"# list\n\n\xa0HTTPS://A.TEST:443  # home\n{B}\u200b\n{A}#again\n"),
        ("s.txt", "a.test\n//b.test/find?x=1,2\n"),
        ("s.txt", f"{A}\tnutch.score=2\tkind=news\n{B} nutch.score=1\n"),
        ("s.txt", f'- "{A}",\n2. <{B}>\n'),
        ("s.txt", f"{A}, {B}"),
        ("s.txt", f"URL\n{A}\n{B}"),
        ("s.txt", f"Name\tAddress\nOne\t{A}\nTwo\t{B}"),
        ("s.csv", f'url\n{A}\n"{B}"\n'),
        ("s.csv", f"{A}\n{B}\n"),
        ("s.csv", f'{A},One\n"{B}",Two\n'),
        ("s.csv", f"{A};One, two\n{B};Three\n"),
        ("s.csv", f"sep=;\nOur list;;\n;;\n#;Name;Link\n1;Node.js;{A}\n;;\n2;Two;{B}\n"),
        ("s.csv", f'Name,Mail,Website\nAcme.com,x@a.test,a.test\n"Two,\nlines",y@b.test,"{B}"\n'),
        ("s.csv", f'Logo,URL\nhttps://c.test/1.png,{A}\nhttps://c.test/2.png,"{B}"\n'),
        ("s.csv", f'Wo;Was\n{A};"unclosed\n{B};fine\n'),
        ("s.csv", '1,a.test\n2,"b.test/find?x=1,2"\n'),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    seeds = read(tmp_path, name, content)
    assert (seeds.urls, seeds.warnings) == ([A, B], [])


@pytest.mark.parametrize(
    "text",
    [
        "Sites",
        "12.5",
        "2024",
        "me@a.test",
        "mailto:me@a.test",
        "ftp://a.test/",
        "htp://a.test",
        "http//a.test",
        "http://https://a.test/",
        "http://no host/",
        "/path",
        "C:\\seeds.txt",
        "*.a.test",
        "",
    ],
)
def test_what_is_no_seed(text):
    assert parse_seed(text) is None


@pytest.mark.parametrize("text", ["localhost", "wiki:8080", "10.0.0.1:81", "[::1]", "a.xn--p1ai"])
def test_bare_hosts_are_https(text):
    assert parse_seed(text) == f"https://{text}/"


def test_bad_lines_are_named(tmp_path):
    seeds = read(tmp_path, "s.csv", f"Name;URL\nOne;{A}\nTwo;to do\nThree;\n")
    assert seeds.urls == [A]
    assert [warning.split(": ")[0] for warning in seeds.warnings] == [f"{tmp_path}/s.csv:{n}" for n in (3, 4)]


def test_guesses_are_warned_of(tmp_path):
    assert "several columns" in read(tmp_path, "s.csv", f"{A},https://c.test/\n").warnings[0]
    assert "read as https://a.test/a%20b" in read(tmp_path, "s.txt", f"{A}a b\n").warnings[0]


def test_a_login_is_dropped_and_never_shown():
    seeds = read_seeds(Settings(seeds=["https://me:hunter2@a.test/", "ftp://me:hunter2@a.test/"]))
    assert (seeds.urls, len(seeds.warnings)) == ([A], 2)
    assert "hunter2" not in str(seeds.warnings)


@pytest.mark.parametrize(("content", "said"), [("# none\n", "no seed"), ("x y", "s.txt:1"), (b"PK\x03\x04", "as text")])
def test_no_good_seed_is_an_error(tmp_path, content, said):
    with pytest.raises(UsageError, match=said):
        read(tmp_path, "s.txt", content)
