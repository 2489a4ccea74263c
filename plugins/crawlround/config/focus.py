"""The topic of a focused crawl."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from crawlround.config import values as v

# A focused crawl learns from round to round, so one small round for each DAG run would get nowhere.
FOCUSED_DEFAULTS: dict[str, Any] = {"strategy": "focus", "continue_for": "6h"}


class Focus(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    about: v.Text | None = None
    examples: v.Several[v.WebAddress] = []

    @model_validator(mode="after")
    def _has_a_topic(self) -> Self:
        if not (self.examples or any(map(str.isalpha, self.about or ""))):
            raise ValueError("names no topic. Set `about` to a line of text, or `examples` to the URLs of a few pages")
        return self
