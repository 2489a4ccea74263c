WITH news AS (
    SELECT {hosts_except: paused_until}, paused_until, 2 AS precedence FROM seen_hosts
    UNION ALL
    -- With new access settings, only a pause that a server asked for still holds.
    SELECT {hosts_except: paused_until},
        CASE WHEN NOT {access_changed} OR cause = {Cause.THROTTLED} THEN paused_until ELSE 0 END, 1
    FROM hosts
    UNION ALL
    SELECT {first_state}, 0, 0 FROM (SELECT DISTINCT host, name, domain FROM discovered) named
), weighed AS (  -- a robots.txt redirect can take a second task to a host, whose news must not end the first's pause
    SELECT *, CASE WHEN paused_until > max(last_at) OVER (PARTITION BY host) THEN paused_until ELSE 0 END AS pause
    FROM news
)
SELECT * FROM (
    SELECT *,
        row_number() OVER (PARTITION BY host ORDER BY precedence DESC, pause DESC, last_at DESC, paused_until DESC) AS nth
    FROM weighed
) ranked WHERE nth = 1
