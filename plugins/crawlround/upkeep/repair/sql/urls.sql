-- Every URL of the crawl whose text is still to be had. One that was only ever listed in a sitemap is found again.
WITH members AS (
    SELECT hash, min(host) AS host, min(seq) AS old_seq, min(depth) AS depth FROM (
        SELECT hash, host, seq, depth FROM state
        UNION ALL SELECT hash, host, seq, depth FROM urls
        UNION ALL SELECT hash, host, CAST(NULL AS BIGINT), depth FROM outcomes WHERE kind = 'page'
    ) mentioned GROUP BY hash
), texts AS (
    SELECT hash, min(url) AS url FROM (
        SELECT hash, url FROM urls
        UNION ALL SELECT hash, url FROM outcomes
        UNION ALL SELECT hash, url FROM changes
        UNION ALL SELECT hash, url FROM sources
        UNION ALL SELECT hash, url FROM seeds
        UNION ALL SELECT hash, url FROM link_targets
    ) spelled GROUP BY hash
), numbered AS (
    SELECT m.*, t.url, row_number() OVER (ORDER BY m.old_seq NULLS LAST, m.depth, t.url) - 1 AS seq
    FROM members m JOIN texts t ON m.hash = t.hash
), linkers AS (
    SELECT l.hash, min(n.seq) AS seq FROM link_targets l JOIN numbered n ON l.linked_from = n.hash GROUP BY l.hash
)
SELECT n.seq, n.hash, n.url, n.host, n.depth, {rest},
    CASE WHEN u.hash IS NOT NULL THEN p.seq WHEN k.seq < n.seq AND n.depth > 0 THEN k.seq END AS parent
FROM numbered n
LEFT JOIN urls u ON n.hash = u.hash
LEFT JOIN numbered p ON u.parent = p.old_seq
LEFT JOIN linkers k ON n.hash = k.hash
