-- The archived responses that were a page's. Without any record of the crawl, all are taken but the crawler's own.
WITH known AS (
    SELECT hash, min(depth) AS depth FROM (
        SELECT hash, depth FROM state
        UNION ALL SELECT hash, depth FROM urls
        UNION ALL SELECT hash, 0 FROM seeds
        UNION ALL SELECT hash, CAST(NULL AS INT) FROM changes
    ) mentioned GROUP BY hash
)
SELECT * FROM (
    SELECT {rest}, coalesce(k.depth, 1) AS depth,
        row_number() OVER (PARTITION BY a.hash, a.round ORDER BY a.fetched_at DESC, a.warc_offset DESC) AS age
    FROM archived a LEFT JOIN known k ON a.hash = k.hash CROSS JOIN (SELECT count(*) AS told FROM changes) feed
    WHERE k.hash IS NOT NULL OR (feed.told = 0 AND a.url NOT LIKE '%/robots.txt' AND a.url NOT LIKE '%/sitemap.xml')
) aged WHERE age = 1
