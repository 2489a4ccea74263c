-- The responses behind the rows that are still missing. Pages that were kept come first, and so stay the originals.
WITH wanted AS (
    SELECT o.*, s.depth AS lowest_depth, s.duplicate_of IS NULL AND coalesce(c.is_told, false) AS was_kept
    FROM outcomes o JOIN state s ON o.hash = s.hash AND o.round = s.round
    LEFT JOIN (SELECT DISTINCT hash, version FROM pages) p ON s.hash = p.hash AND s.version = p.version
    LEFT JOIN (SELECT DISTINCT hash, version FROM links) l ON s.hash = l.hash AND s.version = l.version
    LEFT JOIN (SELECT hash, max_by(op, commit) <> 'removed' AS is_told FROM changes GROUP BY hash) c ON s.hash = c.hash
    WHERE o.kind = 'page' AND s.status <> 'source' AND o.result NOT IN ('unchanged', 'deferred', 'retry') AND (
        s.cause = {Cause.LOST}
        OR (s.version IS NOT NULL AND o.result IN ('ok', 'redirect')
            AND (p.hash IS NULL OR ({links_lost} AND l.hash IS NULL)))
    )
)
SELECT {rest}, lowest_depth AS depth, row_number() OVER (ORDER BY was_kept DESC, round, position, step) - 1 AS position,
    CAST(floor((row_number() OVER (ORDER BY warc, warc_offset, hash) - 1) / 1024) AS INT) AS part
FROM wanted
