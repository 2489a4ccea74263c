"""The 64-bit ids that stand for URLs and hosts in the store. They are part of its format."""

import json

from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

_HALF = 1 << 63


def text_id(text: str) -> int:
    """XXH3-64 of the UTF-8 bytes, minus 2**63, because Spark has no unsigned integers."""
    return xxh3_64_intdigest(text.encode("utf-8", "surrogatepass")) - _HALF


def row_id(*parts: str) -> str:
    """The `id` of a chunk, or of a document in a sink. Users keep these, so it never changes either."""
    return xxh3_128_hexdigest("\0".join(parts).encode("utf-8", "surrogatepass"))


def rule_id(value: object) -> int:
    """Changes whenever these settings do."""
    return text_id(json.dumps(value, sort_keys=True, default=str))
