-- What this work learned of each page. `clears` says that the version held so far is no longer the page.
WITH answered AS (
    SELECT a.hash, a.url, a.round, a.fetched_at, p.digest,
        CASE WHEN a.result = 'ok' THEN p.verdict ELSE a.result END AS fate,
        coalesce(p.reason, a.reason) AS reason,
        row_number() OVER (PARTITION BY a.hash ORDER BY a.fetched_at DESC, a.position, a.step) AS nth
    FROM answers a LEFT JOIN new_pages p ON a.hash = p.hash
    WHERE a.kind = 'page'
)
SELECT v.hash, v.url, v.round, v.fetched_at, v.digest, v.fate, v.reason,
    v.fate IN ('document', 'noindex', 'shell', 'redirect', 'gone', 'sitemap', 'feed', 'skipped')
        OR (v.fate = 'blocked' AND v.reason LIKE '%robots.txt%') AS clears
FROM answered v {held}
WHERE v.nth = 1 AND v.fate IS NOT NULL AND {applies}
