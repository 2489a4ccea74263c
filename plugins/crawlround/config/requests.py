"""The values that say what a request carries, and which types are not wanted."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from crawlround.web.file_types import GROUPS

_NOT_YOURS = {
    "user-agent": "Set `agent` instead",
    **dict.fromkeys(
        ("host", "connection", "content-length", "transfer-encoding", "accept-encoding", "range", "upgrade", "te"),
        "Leave it out",
    ),
    **dict.fromkeys(("if-none-match", "if-modified-since"), "Leave it out"),
}


def _header_name(text: str) -> str:
    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", text, re.ASCII):
        raise ValueError("is not a header's name. Write one such as Accept-Language, without the colon")
    if advice := _NOT_YOURS.get(text.lower()):
        raise ValueError(f"is a header that the crawler writes itself. {advice}")
    return text


def _header_value(value: Any) -> Any:
    if isinstance(value, dict):
        if list(value) != ["connection"] or not re.fullmatch(r"[\w.-]+", str(value["connection"]), re.ASCII):
            raise ValueError("is neither text nor a secret. Write {connection: NAME} to send a connection's password")
        return {"connection": str(value["connection"])}
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    if not isinstance(value, str):
        raise ValueError("is not text. Put it in quotes")
    if not value.strip() or re.search(r"[\x00-\x08\x0a-\x1f\x7f]", value.strip()):
        raise ValueError("cannot be sent as a header. Write one line of text")
    return value.strip()


def _file_type(text: str) -> str:
    text = text.strip().lower()
    if text not in GROUPS and not re.fullmatch(r"[\w.+-]+/(?:[\w.+-]+|\*)", text):
        raise ValueError(f"is not a type. Write a media type such as application/pdf, or one of {', '.join(GROUPS)}")
    return text


HeaderName = Annotated[str, AfterValidator(_header_name)]
HeaderValue = Annotated[str | dict[str, str], BeforeValidator(_header_value)]  # text, or {"connection": its id}
FileType = Annotated[str, AfterValidator(_file_type)]
