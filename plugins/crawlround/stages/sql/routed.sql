-- Each listed host's task. Hosts on one address go to one task, which alone then keeps their shared limit.
WITH placed AS (
    SELECT h.*, d.addresses, d.resolved_at, d.expires_at AS dns_expires_at, d.error AS dns_error,
        coalesce(array_min(d.addresses), h.address, h.name) AS machine
    FROM hosts h LEFT JOIN dns d ON h.name = d.name AND d.expires_at > {now}
    WHERE h.host IN (SELECT host FROM listed)
), busy AS (
    SELECT address, max(last_at) AS address_last_at FROM hosts WHERE last_at > {now} - 86400 GROUP BY address
)
SELECT p.*, b.address_last_at, (min(p.host) OVER (PARTITION BY p.machine) % {tasks} + {tasks}) % {tasks} AS part
FROM placed p LEFT JOIN busy b ON p.address = b.address
