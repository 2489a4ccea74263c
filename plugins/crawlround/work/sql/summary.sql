WITH open_at AS (
    SELECT host, paused_until FROM hosts WHERE paused_until > 0
)
SELECT 'status' AS topic, status AS label, count(*) AS n, count_if(kept) AS kept,
    count(held_since) AS held, count(reread) AS to_reread,
    min(CASE WHEN due IS NOT NULL THEN greatest(due, paused_until) END) AS due
FROM state LEFT JOIN open_at USING (host) GROUP BY status
UNION ALL
SELECT 'sources', '', count(*), 0, 0, 0, min(CASE WHEN due IS NOT NULL THEN greatest(due, paused_until) END)
FROM sources LEFT JOIN open_at USING (host)
