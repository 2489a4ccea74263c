-- The pages whose temporary redirect leads to an error.
WITH redirects AS (
    SELECT a.hash, a.url, a.position, a.step, a.location, s.seq, s.failures, s.kept AND s.held_since IS NULL AS is_kept
    FROM round_outcomes a JOIN known_state s ON a.hash = s.hash
    WHERE a.kind = 'page' AND a.result = 'redirect' AND a.http_status IN ({temporary})
), targets AS (
    SELECT url, cause FROM page_outcomes WHERE outcome <> 'deferred'
    UNION ALL
    SELECT u.url, s.cause FROM mentions u JOIN known_state s ON u.seq = s.seq
    WHERE u.url IN (SELECT location FROM redirects)
        AND NOT EXISTS (SELECT 1 FROM page_outcomes v WHERE v.hash = s.hash AND v.outcome <> 'deferred')
), reached AS (  -- the target, and the later hops of the same chain
    SELECT r.hash, t.cause FROM redirects r JOIN targets t ON r.location = t.url
    UNION ALL
    SELECT r.hash, v.cause FROM redirects r
    JOIN round_outcomes a ON r.position = a.position AND r.step < a.step AND a.kind = 'page'
    JOIN page_outcomes v ON a.hash = v.hash
), judged AS (
    SELECT hash,
        bool_or(cause IN ({Cause.SERVER_ERROR}, {Cause.THROTTLED}, {Cause.INTERSTITIAL})) AS to_a_failure,
        bool_or(cause IN ({Cause.HTTP_ERROR}, {Cause.NOT_FOUND}, {Cause.SOFT_404})) AS to_a_refusal
    FROM reached GROUP BY hash
)
SELECT r.seq, r.hash, r.location FROM redirects r LEFT JOIN judged j ON r.hash = j.hash
WHERE j.to_a_failure
    -- Sites send deleted pages that way too, so this is believed once the retries are spent.
    OR (r.is_kept AND r.failures < {retries} AND (
        j.to_a_refusal
        OR regexp_extract(lower(r.location), '{of_trouble}', 2) NOT IN ('', regexp_extract(lower(r.url), '{of_trouble}', 2))
    ))
