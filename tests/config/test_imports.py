import sys

import pytest

from crawlround.config.imports import import_object
from crawlround.errors import UsageError


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "beside_the_file.py").write_text("ANSWER = 42")
    (tmp_path / "needs_more.py").write_text("import absent_dependency")
    return str(tmp_path)


@pytest.mark.parametrize("path", ["beside_the_file.ANSWER", "beside_the_file:ANSWER"])
def test_a_module_beside_the_crawl_file(folder, path):
    assert import_object(path, folder) == 42


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("absent.module.name", "beside the crawl file"),
        ("json.absent", "has no absent"),
        ("needs_more.name", "absent_dependency"),
        ("name", "not an import path"),
    ],
)
def test_failures_name_their_cause(folder, path, said):
    with pytest.raises(UsageError, match=said):
        import_object(path, folder)


def test_each_folder_has_its_own_modules(tmp_path, monkeypatch):
    for name in ("script", "first", "second"):
        (tmp_path / name / "own_rules").mkdir(parents=True)
        (tmp_path / name / "own_rules" / "words.py").write_text(f"WORD = {name!r}")
        (tmp_path / name / "own_late.py").write_text(f"WORD = {name!r}")
        (tmp_path / name / "own_early.py").write_text(f"WORD = {name!r}")
        (tmp_path / name / "own_filters.py").write_text(
            "from own_early import WORD\ndef words():\n import own_late\n return {WORD, own_late.WORD}"
        )
    for name in ("first", "second", "first"):
        assert import_object("own_rules.words.WORD", str(tmp_path / name)) == name
        assert import_object("own_filters.words", str(tmp_path / name))() == {name}
    with pytest.raises(UsageError, match="no module own_filters"):
        import_object("own_filters.words", str(tmp_path))
    monkeypatch.syspath_prepend(tmp_path / "script")
    assert import_object("own_filters.words", str(tmp_path))
    assert import_object("own_filters.words", str(tmp_path / "second"))() == {"second"}


@pytest.mark.parametrize("name", ["yaml", "colorsys"])
def test_an_installed_module_is_not_replaced(tmp_path, name):
    (tmp_path / f"{name}.py").write_text("raise RuntimeError")
    assert not import_object(f"{name}.__file__", str(tmp_path)).startswith(str(tmp_path))
