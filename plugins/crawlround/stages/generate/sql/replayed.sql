-- Outcomes of past rounds, in parts that follow the WARC files.
WITH standing AS (
    SELECT o.*, s.depth AS lowest_depth
    FROM (SELECT * FROM outcomes WHERE {chosen}) o
    JOIN state s ON o.hash = s.hash
    WHERE o.kind = 'page' AND {stands}
), numbered AS (
    SELECT *, row_number() OVER (ORDER BY round, position, step) - 1 AS nth,
        row_number() OVER (ORDER BY warc, warc_offset, hash) - 1 AS nth_record
    FROM standing
)
SELECT round, hash, url, host, kind, nth AS position, step, lowest_depth AS depth, result, cause, reason, fetched_at,
    http_status, location, etag, last_modified, content_signal, truncated, warc, warc_offset, warc_length,
    rendered_warc, rendered_offset, rendered_length,
    shiftright(nth_record, 10) AS part
FROM numbered
