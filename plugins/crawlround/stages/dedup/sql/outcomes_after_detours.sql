SELECT v.hash, v.url, v.round, v.fetched_at, v.etag, v.last_modified, v.digest,
    CASE WHEN d.hash IS NULL THEN v.outcome ELSE 'retry' END AS outcome,
    CASE WHEN d.hash IS NULL THEN v.cause ELSE {Cause.ERROR_REDIRECT} END AS cause,
    coalesce('temporary redirect to the error page ' || d.location, v.reason) AS reason,
    v.clears AND d.hash IS NULL AS clears
FROM page_outcomes v LEFT JOIN (SELECT hash, min(location) AS location FROM detours GROUP BY hash) d ON v.hash = d.hash
