"""The rows of a sink with `rows: records`."""

from typing import Any

import pyarrow as pa

from crawlround.ids import row_id

RECORDS = pa.schema(
    {"id": pa.string(), "url": pa.string(), "record": pa.string(), "position": pa.int32(), "fields": pa.string()}
)


def records_of(page: dict[str, Any]) -> list[dict[str, Any]]:
    """`page` is a row of `documents`, with its JSON decoded."""
    url = page["url"]
    return [
        {"id": row_id(url, name, str(position)), "url": url, "record": name, "position": position, "fields": fields}
        for name, items in page["records"].items()
        for position, fields in enumerate(items)
    ]
