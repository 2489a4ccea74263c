"""The Content-Type header."""

import re


def media_type(content_type: str) -> str:
    """Of several types, the last counts."""
    found = re.findall(r"(?:^|,)\s*[\"']?([\w.+*-]+/[\w.+*-]+)", content_type, re.A)
    return found[-1].lower() if found else ""
