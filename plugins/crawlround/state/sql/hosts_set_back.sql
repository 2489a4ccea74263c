-- No pause lasts longer than a week.
SELECT {hosts_except: last_at, paused_until}, least(last_at, {now}) AS last_at,
    CASE
        WHEN last_at > {limit} OR paused_until > {limit} + 7 * 86400 THEN greatest(paused_until - {shift}, 0)
        ELSE paused_until
    END AS paused_until
FROM hosts
