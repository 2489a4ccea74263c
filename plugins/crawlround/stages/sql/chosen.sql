-- The round's pages. Under each limit, both lanes are sure of a share, and the strategy gives out the rest.
WITH by_host AS (
    SELECT * FROM (
        SELECT *, row_number() OVER (PARTITION BY host ORDER BY lane_rank > {host_share}, {order}) AS host_rank
        FROM candidates
    ) ranked WHERE host_rank <= quota
), by_domain AS (
    {by_domain}
), lanes AS (
    (SELECT * FROM by_domain WHERE NOT is_recrawl ORDER BY {order} LIMIT {first_visits})
    UNION ALL
    (SELECT * FROM by_domain WHERE is_recrawl ORDER BY {order} LIMIT {size})
), best AS (
    SELECT * FROM (
        SELECT *, row_number() OVER (PARTITION BY is_recrawl ORDER BY {order}) AS round_rank FROM lanes
    ) ranked ORDER BY round_rank > {round_share}, {order} LIMIT {size}
)
SELECT seq, hash, host, depth, cash, kept, version, row_number() OVER (ORDER BY {order}) AS nth FROM best
