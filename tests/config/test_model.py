from pathlib import Path

from pydantic import BaseModel

from crawlround.config.model import Settings
from crawlround.config.problems import SET_BY_LOADING

MANUAL = Path(__file__).parents[2] / "docs/crawl-file.md"


def test_the_manual_names_every_key():
    keys = []
    for name, field in Settings.model_fields.items():
        is_section = isinstance(field.default, BaseModel)
        keys += [f"{name}.{key}" for key in type(field.default).model_fields] if is_section else [name]
    assert [key for key in keys if key not in SET_BY_LOADING and f"`{key}`" not in MANUAL.read_text()] == []
