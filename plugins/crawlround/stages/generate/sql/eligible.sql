-- Within the limits for a host and a domain, both lanes are sure of a share, and the strategy gives out the rest.
WITH by_host AS (
    SELECT * FROM (
        SELECT *, row_number() OVER (PARTITION BY host ORDER BY lane_rank > {host_share}, {order}) AS host_rank
        FROM candidates
    ) ranked WHERE host_rank <= quota
)
{by_domain}
