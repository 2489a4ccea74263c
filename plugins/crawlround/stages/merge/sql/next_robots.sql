SELECT * FROM (
    SELECT *, row_number() OVER (PARTITION BY origin ORDER BY fetched_at DESC) AS nth
    FROM (
        SELECT origin, name, http_status, body, fetched_at, expires_at FROM robots WHERE expires_at > {now}
        UNION ALL
        SELECT origin, name, http_status, body, fetched_at, expires_at FROM seen_robots
    ) entries
) ranked WHERE nth = 1
