"""A kernel, a lexbor or a call that does not fit gives an error, and no crash."""

import re
import tomllib

import numpy as np
import pytest

from crawlround.errors import CrawlError
from crawlround.parse.html import lexbor
from crawlround.parse.html import rule as r
from crawlround.parse.html.limits import parse
from crawlround.parse.html.scoring.features import hashed_words
from crawlround.parse.html.scoring.model import shipped_model
from crawlround.parse.html.self_check import check_kernel
from crawlround.parse.html.walker import Walker
from crawlround.parse.native import build, layout
from crawlround.parse.native.library import library_path
from crawlround.parse.text.words import Words, index_words

check_again = check_kernel.__wrapped__


def test_the_supported_releases_are_those_that_pip_may_install():
    project = tomllib.loads((build.FOLDER.parents[3] / "pyproject.toml").read_text())["project"]
    assert lexbor.SUPPORTED in project["dependencies"]


@pytest.mark.parametrize(("member", "shift"), [("Node.tag", -8), ("Node.first_child", 8), ("TextNode.text", -8)])
def test_nodes_of_another_layout_are_refused(monkeypatch, member, shift):
    declared = layout.declared()[member]
    monkeypatch.setitem(layout.declared(), member, declared._replace(value=declared.value + shift))
    root = parse(b"<p>a<b>b</b>").root
    with pytest.raises(CrawlError, match=r"selectolax [\d.]+: its .*nodes are laid out differently.*pip install"):
        lexbor.check_nodes(root)


def test_a_missing_function_of_lexbor_is_named(monkeypatch):
    monkeypatch.setitem(lexbor._SYMBOLS, "tag_name", "lxb_renamed")
    with pytest.raises(CrawlError, match="lacks lxb_renamed"):
        check_again()


def test_a_function_of_lexbor_that_means_something_else_is_found_out(monkeypatch):
    monkeypatch.setitem(lexbor._SYMBOLS, "attribute_value", lexbor._SYMBOLS["attribute_name"])
    with pytest.raises(CrawlError, match="a known page is read wrongly"):
        check_again()


def test_a_flag_that_differs_from_the_kernels_is_named(monkeypatch):
    monkeypatch.setattr(r, "NOFOLLOW", 1 << 25)
    with pytest.raises(CrawlError, match="NOFOLLOW is not"):
        check_again()


def test_every_constant_of_the_interface_is_reported():
    enums = re.findall(r"enum \{(.*?)\}", (build.FOLDER / "interface.h").read_text(), re.S)
    assert set(re.findall(r"[A-Z_]{3,}", " ".join(enums))) == set(filter(str.isupper, layout.declared()))


@pytest.mark.parametrize("fault", [{"tally": 16}, {"value": 64}, {"link": -1}, {"label": "x" * 3000}])
def test_a_rule_that_points_outside_the_kernels_tables_is_refused(fault):
    with pytest.raises(ValueError, match=r"too long|do not fit"):
        Walker(lambda element: r.Rule(r.TEXT, 0, **fault)).walk(parse(b"<p>a").root)


def test_arrays_that_are_too_short_are_refused():
    model, words = shipped_model(), index_words(["a b", "c"])
    calls = [
        lambda: hashed_words(b"one\0two\0", 1),
        lambda: hashed_words(b"no end", 1),
        lambda: model.scores(np.zeros((3, model.width - 1), np.float32)),
        lambda: model.scores(np.zeros((3, model.width))),
        lambda: Words(words.vocabulary[:1], words.sequence, words.starts).counted(),
        lambda: Words(words.vocabulary, words.sequence[:2], words.starts).counted(),
    ]
    for call in calls:
        with pytest.raises(ValueError, match="kernel"):
            call()


def test_the_kernel_is_built_with_the_stack_protector():
    assert b"__stack_chk_fail" in library_path().read_bytes()
