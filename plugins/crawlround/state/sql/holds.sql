-- The largest holds: a row for each host and cause, with its first page as an example.
WITH held AS (
    SELECT host, held_cause AS cause, count(*) AS pages, min(seq) AS seq, min_by(held_reason, seq) AS reason,
        min(held_since) AS since, min(due) AS due, bool_and(coalesce(held_round = round, true)) AS is_by_edit,
        CASE WHEN held_cause <> {Cause.ERROR_NOTICE} THEN max(held_since) + {hold} END AS ends_at
    FROM held_state WHERE held_since IS NOT NULL GROUP BY host, held_cause ORDER BY pages DESC, seq LIMIT {most}
)
SELECT h.name AS host, l.pages, l.cause, l.reason, u.url AS example, l.since, l.ends_at, l.due, l.is_by_edit
FROM held l JOIN hosts h ON l.host = h.host JOIN known_urls u ON l.seq = u.seq ORDER BY l.pages DESC, l.seq
