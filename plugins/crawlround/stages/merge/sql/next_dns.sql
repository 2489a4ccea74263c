-- The newest entry for each name, but a failed prefetch does not displace addresses that still hold.
SELECT * FROM (
    SELECT *, row_number() OVER (PARTITION BY name ORDER BY weak, resolved_at DESC) AS nth
    FROM (
        SELECT name, addresses, resolved_at, expires_at, error, false AS weak FROM dns WHERE expires_at > {now}
        UNION ALL
        SELECT name, addresses, resolved_at, expires_at, error, false FROM seen_dns
        UNION ALL
        SELECT name, addresses, resolved_at, expires_at, error, error IS NOT NULL FROM prefetched
    ) entries
) ranked WHERE nth = 1
