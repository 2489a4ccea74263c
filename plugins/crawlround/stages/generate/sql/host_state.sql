SELECT t.*, r.origin, r.http_status, r.body, r.fetched_at, r.expires_at AS robots_expires_at
FROM routed t LEFT JOIN robots r ON t.name = r.name AND r.expires_at > {now}
