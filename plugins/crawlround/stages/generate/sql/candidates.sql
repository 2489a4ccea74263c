-- At most a host's quota in each lane.
SELECT * FROM (
    SELECT *, row_number() OVER (PARTITION BY host, is_recrawl ORDER BY {order}) AS lane_rank FROM {pool}
) ranked
WHERE lane_rank <= {per_host} AND lane_rank <= quota AND (is_recrawl OR {within_site_budget})
