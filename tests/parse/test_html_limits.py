import pytest

from crawlround.parse.html.limits import MAX_ATTRIBUTES, MAX_TAGS, parse, within_limits
from tests.support.pages import SITE, draft_of


def test_endless_nesting_is_cut_and_what_came_before_is_kept():
    parsed = draft_of("<p>Before <a href=/a>it</a></p>" + "<div>" * 300_000 + "after")
    assert (parsed.blocks, parsed.links) == (["Before it"], [f"{SITE}/a"])
    assert "nest" in parsed.reason


def test_text_deep_in_unclosed_tags_is_kept():
    parsed = draft_of("".join(f"<div><font>w{n} " for n in range(1500)))
    assert (" ".join(parsed.blocks).split(), parsed.reason) == ([f"w{n}" for n in range(1500)], None)


def test_a_long_table_with_unclosed_tags_is_whole():
    markup = b"<table>" + b"<tr><td><span>a<td><span>b" * 10_000
    assert within_limits(markup) == (markup, None)


def test_too_many_tags():
    markup, reason = within_limits(b"<br>" * 2 * MAX_TAGS)
    assert MAX_TAGS <= markup.count(b"<") < 1.1 * MAX_TAGS
    assert reason == "cut after 500,000 tags"


def test_formatting_left_open_does_not_multiply():
    markup = "<p>" + "".join(f"<b title='>' id={n}>" for n in range(2000)) + "<p>x" * 2000
    assert len(parse(within_limits(markup.encode())[0]).tags("b")) < 10_000


def test_a_tag_with_endless_attributes_is_closed():
    markup = "<p " + " ".join(f"a{n}=1" for n in range(100_000)) + ">"
    assert len(parse(within_limits(markup.encode())[0]).tags("p")[0].attributes) == MAX_ATTRIBUTES


def test_a_script_that_looks_like_such_a_tag_costs_no_text():
    assert draft_of(f"<script>a<b {'c ' * 2000}</script><p>After").blocks == ["After"]


def test_repeated_root_tags_do_not_gather_attributes():
    markup = "<html lang=de>" + "".join(f"<HTML a{n}=1>" for n in range(10_000))
    assert parse(within_limits(markup.encode())[0]).root.attributes == {"lang": "de"}


@pytest.mark.parametrize("padding", range(9))
def test_a_crowded_tag_is_found_wherever_it_starts_and_ends(padding):
    markup = b" " * padding + b"<p" + b" a" * (MAX_ATTRIBUTES + 1)
    assert within_limits(markup)[0].endswith(b" a> a")
