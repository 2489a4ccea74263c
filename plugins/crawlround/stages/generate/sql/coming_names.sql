-- The best hosts that wait without an address, and those whose address is about to pass its age.
SELECT name FROM (
    SELECT c.*
    FROM candidates c LEFT JOIN (SELECT name, expires_at, error FROM dns) d ON c.name = d.name AND d.expires_at > {now}
    LEFT JOIN (SELECT host AS listed_host FROM routed) t ON c.host = t.listed_host
    WHERE c.lane_rank = 1
        AND CASE WHEN d.name IS NULL THEN t.listed_host IS NULL ELSE d.error IS NULL AND d.expires_at < {soon} END
) unresolved ORDER BY {order} LIMIT {most}
