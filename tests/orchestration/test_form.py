import pytest

from crawlround.errors import UsageError
from crawlround.orchestration.form import Form
from crawlround.stages.request import Decision, RoundRequest

A, B = "https://a.test/", "https://b.test/"


@pytest.mark.parametrize(
    ("typed", "seeds"),
    [
        ([" a.test ", "", "https://A.test/#top"], [A]),
        *(([f"{A}{between}{B}"], [A, B]) for between in (",", ", ", " , ", ";", " ", "\n")),
        *(([f"a.test{between}b.test"], [A, B]) for between in (",", ", ", " ")),
        ([f"{A}, b.test,"], [A, B]),
        (f"{A},{B}", [A, B]),
        ([f"{A}map/51.5,0.1"], [f"{A}map/51.5,0.1"]),
        ([f"{A}my report.pdf"], [f"{A}my%20report.pdf"]),
    ],
)
def test_extra_seeds_are_read_as_they_were_meant(typed, seeds):
    assert Form.read({"extra_seeds": typed}).extra_seeds == seeds


@pytest.mark.parametrize(
    ("values", "says"),
    [
        ({"extra_seeds": [A, "not a url"]}, "'not a url'"),
        ({"round_size": 0}, "round_size"),
        ({"round_size": "x"}, "'x'"),
    ],
)
def test_wrong_values_are_named(values, says):
    with pytest.raises(UsageError, match=says):
        Form.read(values)


@pytest.mark.parametrize(
    ("form", "action", "no_round", "says"),
    [
        (Form([A], 5), "replay", "A replay.", ["extra_seeds was not used: A", "round_size was not used: A"]),
        (Form([A]), "nothing", None, ["none of them is due"]),
        (Form([], 5), "resume", None, ["keeps its shorter list"]),
        (Form([A], 5), "crawl", None, []),
        (Form(), "replay", "A replay.", []),
    ],
)
def test_what_does_not_count_is_reported(form, action, no_round, says):
    warnings = form.unused(Decision(action, "", urls=2), no_round)
    assert all(part in warning for part, warning in zip(says, warnings, strict=True))


def test_round_size_counts_after_a_round_was_stopped(web, new_crawl):
    site, paths = web.site(), ["/1", "/2", "/3"]
    site.pages(*paths)
    crawl = new_crawl([site.url(path) for path in paths])
    crawl.carry_out(RoundRequest(run="stopped"), stages=())
    crawl.carry_out(RoundRequest(run="next", size=1))
    assert (len(site.asked), crawl.latest.urls) == (1, {"fetched": 1, "queued": 2})
