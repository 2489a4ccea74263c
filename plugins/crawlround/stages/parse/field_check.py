"""Warns of a field's selector that has stopped matching on a site, as after a redesign."""

from collections.abc import Iterator

from crawlround.web.urls import host_of
from crawlround.work.context import StageContext

_FEWEST_LOST = 3  # unless they are all the pages that had the field

# Versions are compared in SQL, and only counts reach the driver. In JSON text, a quote within a value has a backslash.
_COUNTS = """
    WITH known AS (
        SELECT d.hash, d.host, d.url, d.fields
        FROM documents d JOIN state s ON d.hash = s.hash AND d.version = s.version
        WHERE s.kept AND d.fields IS NOT NULL AND d.host IN (SELECT host FROM new_documents)
    ), compared AS (
        SELECT k.host, k.url, f.name, n.fields IS NOT NULL AND instr(n.fields, f.quoted) > 0 AS is_read_again,
            instr(n.fields, concat(f.quoted, 'null')) > 0 AS is_lost
        FROM known k CROSS JOIN ({names}) f LEFT JOIN new_documents n ON k.hash = n.hash
        WHERE instr(k.fields, concat(f.quoted, '"')) > 0
    )
    SELECT name, count(*) AS had, count(CASE WHEN is_read_again THEN 1 END) AS read_again,
        count(CASE WHEN is_lost THEN 1 END) AS lost, min(CASE WHEN is_lost THEN url END) AS example
    FROM compared GROUP BY host, name HAVING count(CASE WHEN is_lost THEN 1 END) > 0"""


def field_warnings(context: StageContext) -> Iterator[str]:
    settings = context.settings
    names = sorted({*settings.fields, *(name for site in settings.sites.values() for name in site.fields)})
    if not (names and context.paths("new_documents") and context.base.documents):
        return
    listed = " UNION ALL ".join(f"""SELECT '{name}' AS name, '"{name}": ' AS quoted""" for name in names)
    for row in context.rows(_COUNTS, names=listed):
        if row["lost"] >= min(_FEWEST_LOST, row["had"]) and 2 * row["lost"] > row["read_again"]:
            host, name = host_of(row["example"]), row["name"]
            yield (
                f"The selector {settings.site(host).fields[name]!r} of the field {name} no longer matches on {host}: "
                f"it was lost on {row['lost']:,} of {row['read_again']:,} pages read again, such as {row['example']}"
            )
