-- Due URLs, at most a host's quota in each of two lanes: first visits and recrawls.
WITH open_hosts AS (
    SELECT host, name, domain,
        CASE WHEN greatest({delay}, crawl_delay) > 0 AND NOT {archive}
            THEN least({per_host}, 1 + floor({connections} * {time_limit} / greatest({delay}, crawl_delay)))
            ELSE {per_host}
        END AS quota
    FROM hosts WHERE (paused_until <= {now} OR {archive}) AND NOT ({blocked})
), waiting AS (
    SELECT *, visited_at IS NOT NULL AS is_recrawl
    FROM state JOIN open_hosts USING (host) {extra_joins}
    WHERE {is_due}
)
SELECT * FROM (
    SELECT *, row_number() OVER (PARTITION BY host, is_recrawl ORDER BY {order}) AS lane_rank FROM waiting
) ranked
WHERE lane_rank <= {per_host} AND lane_rank <= quota AND (is_recrawl OR {within_site_budget})
