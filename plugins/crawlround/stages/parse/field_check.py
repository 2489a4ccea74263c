"""Warns of a selector in `fields` or `records` that has stopped matching on a site, as after a redesign."""

from collections.abc import Iterator

from crawlround.web.urls import host_of
from crawlround.work.context import StageContext

_FEWEST_LOST = 3  # unless they are all the pages on which it matched

# Versions are compared in SQL, and only counts reach the driver.
_COUNTS = """
    WITH known AS (
        SELECT d.hash, d.host, d.url, d.matched
        FROM documents d JOIN state s ON d.hash = s.hash AND d.version = s.version
        WHERE s.kept AND d.matched IS NOT NULL AND d.host IN (SELECT host FROM new_documents)
    ), compared AS (
        SELECT k.host, k.url, p.path, n.hash IS NOT NULL AS is_read_again,
            n.hash IS NOT NULL AND NOT coalesce(array_contains(n.matched, p.path), false) AS is_lost
        FROM known k CROSS JOIN ({paths}) p LEFT JOIN new_documents n ON k.hash = n.hash
        WHERE array_contains(k.matched, p.path)
    )
    SELECT path, count(*) AS had, count(CASE WHEN is_read_again THEN 1 END) AS read_again,
        count(CASE WHEN is_lost THEN 1 END) AS lost, min(CASE WHEN is_lost THEN url END) AS example
    FROM compared GROUP BY host, path HAVING count(CASE WHEN is_lost THEN 1 END) > 0"""


def field_warnings(context: StageContext) -> Iterator[str]:
    settings = context.settings
    paths = sorted({path for host in ("", *settings.sites) for path in settings.selectors_for(host).by_path()})
    if not (paths and context.paths("new_documents") and context.base.documents):
        return
    lost = {
        (host_of(row["example"]), row["path"]): row
        for row in context.rows(_COUNTS, paths=" UNION ALL ".join(f"SELECT '{path}' AS path" for path in paths))
        if row["lost"] >= min(_FEWEST_LOST, row["had"]) and 2 * row["lost"] > row["read_again"]
    }
    for (host, path), row in lost.items():
        selector = settings.selectors_for(host).by_path().get(path)
        is_in_lost_record = (host, path.rsplit(".", 2)[0]) in lost
        if selector and not is_in_lost_record:
            yield (
                f"The selector {selector!r} of {_named(path)} no longer matches on {host}: "
                f"it was lost on {row['lost']:,} of {row['read_again']:,} pages read again, such as {row['example']}"
            )


def _named(path: str) -> str:
    section, name, *inner = path.split(".")
    if section == "fields":
        return f"the field {name}"
    return f"the field {inner[-1]} of the records {name}" if inner else f"the records {name}"
