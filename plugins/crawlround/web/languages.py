"""Language tags, as pages, headers and documents declare them."""

import re

_TAG = re.compile(r"([a-z]{2,3})((?:-[a-z0-9]{2,8})*)(?![a-z])")


def language_tag(declared: str | None) -> str | None:
    """`EN_us` becomes `en-US`; what is no language tag becomes None."""
    tag = _TAG.match((declared or "").strip().lower().replace("_", "-"))
    if not tag or tag[1] == "und":
        return None
    subtags = [{2: part.upper(), 4: part.title()}.get(len(part), part) for part in tag[2].split("-")[1:4]]
    return "-".join([tag[1], *subtags])
