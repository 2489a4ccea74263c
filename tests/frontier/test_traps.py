import time

import pytest

from crawlround.config.model import Traps
from crawlround.frontier.traps import family, trap, without_values

SITE = "http://a.test"
NOW = time.gmtime().tm_year


@pytest.mark.parametrize(
    ("path", "parent", "said"),
    [
        ("/more/more/more/more/", "/", "repeats"),
        ("/a/a/a/a/", "/a/a/a/", "repeats"),
        ("/x" + "/css/img" * 4, "/", "repeats"),
        ("/a/b/a/c/a/b/a/", "/a/b/a/c/a/b/", "repeats"),
        ("/1" * 13, "/", "repeats"),
        pytest.param("/" + "x" * 5000, "/", "longer", id="long"),
        pytest.param("/?" + "&".join(f"p{n}=1" for n in range(70)), "/", "query parameters", id="many"),
        ("/?" + "sort=up&" * 4, "/", "stands more"),
        ("/in?next=%2525252525", "/", "nested"),
        (f"/calendar/{NOW + 20}/02", f"/calendar/{NOW + 20}/01", "ahead"),
        (f"/events?month=1&year={NOW + 4}", f"/events?month=12&year={NOW + 3}", "ahead"),
        (f"/day/{NOW + 4}-01-01", f"/day/{NOW + 3}-12-31", "ahead"),
        (f"/cal.php?d={NOW - 16}1231", f"/cal.php?d={NOW - 15}0101", "back"),
    ],
)
def test_traps(path, parent, said):
    assert said in trap(SITE + path, SITE + parent, Traps())


@pytest.mark.parametrize(
    ("path", "parent"),
    [
        ("/docs/docs/docs/", "/docs/docs/"),
        ("/tiles/0/0/0/0/0.png", "/map"),
        ("/2020/01/01/01/01/", "/"),
        ("/node_modules/a/node_modules/b/node_modules/c/node_modules/d", "/"),
        ("/?" + "&".join(f"id={n}" for n in range(20)), "/"),
        ("/cart?" + "n[]=1&" * 6, "/"),
        ("/thread/2845/11", "/thread/2845/10"),
        ("/events/2846/", "/events/2845/"),
        ("/cve/2999-01", "/cve/2998-12"),
        ("/archive/1921/05/", "/archive/1921/06/"),
        ("/cars?year=1965", "/cars?year=1966"),
        (f"/calendar/{NOW + 1}/02", f"/calendar/{NOW + 1}/01"),
        (f"/calendar/{NOW + 20}/02", "/eclipses"),
    ],
)
def test_ordinary_urls(path, parent):
    assert trap(SITE + path, SITE + parent, Traps()) is None


def test_max_repeats_can_be_raised():
    assert trap(SITE + "/more" * 5, SITE + "/more" * 4, Traps(max_repeats=5)) is None


def test_without_values():
    assert (
        without_values(f"{SITE}/p/12?q=x&n=1")
        == without_values(f"{SITE}/p/3?q=y&n=20")
        != without_values(f"{SITE}/p/3?r=y&n=20")
    )
    assert without_values("http://a1.test/") != without_values("http://a2.test/")
    assert without_values(f"{SITE}/%E4%B8%80") != without_values(f"{SITE}/%E4%B8%81")


def test_a_path_that_is_escaped_anew():
    paths = ["/open%20day", "/100%2525", "/open%25252520day", "/caf%C3%83%C2%83%C3%82%C2%A9"]
    assert [bool(trap(SITE + path, None, Traps())) for path in paths] == [False, False, True, True]


def test_family():
    assert family(f"{SITE}/s?f=a,b,c") == family(f"{SITE}/s?f=a%7Cb&g=c") != family(f"{SITE}/s?f=a,b")
    assert family(f"{SITE}/s?a=1&b=2") is family(f"{SITE}/a&b&c?d&&") is None
    assert family(f"{SITE}/s?a&b&c") == family("https://a.test/s?d=1&e&f&g") != family(f"{SITE}/t?a&b&c")
