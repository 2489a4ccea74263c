WITH news AS (
    SELECT host, name, domain, last_at, paused_until, failures, crawl_delay, address, robots, error, 2 AS precedence
    FROM seen_hosts
    UNION ALL
    -- With new access settings, only a pause that a server asked for still holds.
    SELECT host, name, domain, last_at,
        CASE WHEN NOT {access_changed} OR error LIKE '%HTTP 429%' OR error LIKE '%HTTP 503%' THEN paused_until ELSE 0 END,
        failures, crawl_delay, address, robots, error, 1
    FROM hosts
    UNION ALL
    SELECT DISTINCT host, name, domain, 0, 0, 0, 0, CAST(NULL AS STRING), CAST(NULL AS STRING), CAST(NULL AS STRING), 0
    FROM discovered
), weighed AS (  -- a robots.txt redirect can take a second task to a host, whose news must not end the first's pause
    SELECT *, CASE WHEN paused_until > max(last_at) OVER (PARTITION BY host) THEN paused_until ELSE 0 END AS pause
    FROM news
)
SELECT * FROM (
    SELECT *,
        row_number() OVER (PARTITION BY host ORDER BY precedence DESC, pause DESC, last_at DESC, paused_until DESC) AS nth
    FROM weighed
) ranked WHERE nth = 1
