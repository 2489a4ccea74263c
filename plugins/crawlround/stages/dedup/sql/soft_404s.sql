-- The pages that say what their site says for an address that cannot exist.
SELECT v.hash, v.url, v.round, v.fetched_at, v.etag, v.last_modified, CASE WHEN m.hash IS NULL THEN v.digest END AS digest,
    CASE WHEN m.hash IS NULL THEN v.outcome ELSE 'gone' END AS outcome,
    CASE WHEN m.hash IS NULL THEN v.cause ELSE {Cause.SOFT_404} END AS cause,
    CASE WHEN m.hash IS NULL THEN v.reason ELSE 'the same page as the site sends, with status 200, for any address' END AS reason,
    v.clears
FROM page_outcomes v LEFT JOIN (
    SELECT DISTINCT s.hash FROM short_pages s
    JOIN (SELECT host, notice FROM not_found UNION ALL SELECT host, notice FROM seen_not_found) n
        ON s.host = n.host AND s.notice = n.notice
) m ON v.hash = m.hash AND v.outcome = 'document'
