-- Due URLs of hosts that are not paused, in two lanes: first visits and recrawls.
WITH open_hosts AS (
    SELECT host, name, domain,
        CASE WHEN greatest({delay}, crawl_delay) > 0 AND NOT {archive}
            THEN least({per_host}, 1 + floor({connections} * {time_limit} / greatest({delay}, crawl_delay)))
            ELSE {per_host}
        END AS quota
    FROM hosts WHERE (paused_until <= {now} OR {archive}) AND NOT ({blocked})
)
SELECT {columns}, visited_at IS NOT NULL AS is_recrawl,
    refetch IS NOT NULL OR held_since IS NOT NULL AS is_urgent
FROM state JOIN open_hosts USING (host) {extra_joins}
WHERE {is_due} AND held_cause IS DISTINCT FROM {Cause.OUT_OF_SCOPE}
