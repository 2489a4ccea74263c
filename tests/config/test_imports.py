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
