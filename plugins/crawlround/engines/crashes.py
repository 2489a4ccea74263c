"""Names a crash in one line."""

import re

_CAUSE = re.compile(r"(?:Caused by: |: )?(?:[\w$]+\.)*(\w*(?:Error|Exception): .*\w.*)")


def last_words(error: BaseException) -> str:
    """Spark and process pools put a worker's whole traceback into the message, with the cause at its end."""
    lines = f"{type(error).__name__}: {error}".strip().splitlines()
    return next((found[1] for line in reversed(lines) if (found := _CAUSE.match(line))), lines[0])[:300]
