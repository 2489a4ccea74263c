"""The settings that say how pages are cut into chunks, and where the corpus goes."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, model_validator

from crawlround.config import values as v
from crawlround.config.fields import PlainName
from crawlround.config.imports import IMPORT_PATH

# The sinks that come with crawlround, and the key that names the destination of each.
SINK_TYPES = {"postgres": "table", "opensearch": "index"}


def _sink_type(text: str) -> str:
    if text not in SINK_TYPES and not IMPORT_PATH.fullmatch(text):
        raise ValueError(f"is not a type of sink. Write {' or '.join(SINK_TYPES)}, or the import path of your own")
    return text


def _table(text: str) -> str:
    parts = text.split(".")
    if len(parts) > 2 or not all(0 < len(part.encode()) < 64 and part.isprintable() for part in parts):
        raise ValueError("cannot name a table. Write NAME or SCHEMA.NAME, with up to 63 bytes in each")
    return text


def _index(text: str) -> str:
    if not re.fullmatch(r"[^\W_][\w.-]*", text) or text != text.lower() or len(text.encode()) > 255:
        raise ValueError("cannot name an index. Use lower-case letters and digits, with . _ or - between them")
    return text


class Chunks(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    size: Annotated[v.Count, Field(ge=50)] = 2000  # characters, at most


class Embedding(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: v.Text | None = None  # a name on the Hugging Face hub, a folder, or an import path


def _embed(value: Any) -> Any:
    if value is None or (isinstance(value, str) and IMPORT_PATH.fullmatch(value)):
        return value
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValueError:
        raise ValueError("is not an import path. Write module.name, or true to use `embedding.model`") from None


class SinkSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    type: Annotated[str, AfterValidator(_sink_type)]
    connection: v.Token | None = None
    table: Annotated[str, AfterValidator(_table)] | None = None
    index: Annotated[str, AfterValidator(_index)] | None = None
    rows: Literal["documents", "chunks", "records"] = "documents"
    markdown: bool = False  # for documents; chunks always are
    embed: Annotated[str | bool | None, BeforeValidator(_embed)] = None
    skip_opted_out: bool | None = None  # default: with `embed`, pages that refuse AI input are left out
    options: dict[str, Any] = {}  # for a sink of the user's own

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        if self.rows == "records" and self.embed:
            raise ValueError("has `embed`, but records have no text to embed. Use `rows: chunks` for that")
        if needed := SINK_TYPES.get(self.type):
            for key in {"table", "index", "options"} - {needed}:
                if getattr(self, key):
                    raise ValueError(
                        f"has `{key}`, which a sink of type {self.type} does not take. It needs `{needed}`"
                    )
            for key in ("connection", needed):
                if not getattr(self, key):
                    raise ValueError(f"has no `{key}`, which a sink of type {self.type} needs. Add it")
        return self


def _with_own_destinations(sinks: dict[str, SinkSettings]) -> dict[str, SinkSettings]:
    names: dict[object, str] = {}
    for name, sink in sinks.items():
        first = names.setdefault((sink.type, sink.connection, sink.table, sink.index), name)
        if first != name and sink.type in SINK_TYPES:
            raise ValueError(f"sends both {first} and {name} to one {SINK_TYPES[sink.type]}. Give each its own")
    return sinks


Sinks = Annotated[dict[PlainName, SinkSettings], AfterValidator(_with_own_destinations)]
