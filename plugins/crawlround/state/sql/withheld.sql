-- The kept pages whose removal is held, and the other pages that showed the same notice as they did.
WITH former AS (
    SELECT p.hash, p.simhash FROM pages p JOIN revisited r ON p.hash = r.hash AND p.version = r.version WHERE r.differs
), targets AS (
    SELECT v.url, p.simhash FROM page_outcomes v JOIN new_pages p ON v.hash = p.hash
    UNION ALL
    SELECT u.url, p.simhash FROM urls u
    JOIN state s ON u.seq = s.seq JOIN pages p ON s.hash = p.hash AND s.version = p.version
    WHERE u.url IN (SELECT location FROM round_outcomes WHERE http_status IN (301, 308))
), moved AS (  -- a permanent redirect to the same text loses nothing
    SELECT DISTINCT a.hash FROM round_outcomes a JOIN former f ON a.hash = f.hash JOIN targets t ON a.location = t.url
    WHERE a.http_status IN (301, 308) AND bit_count((f.simhash | t.simhash) & ~(f.simhash & t.simhash)) <= {bits}
), compared AS (
    SELECT r.*, v.round, p.simhash, t.text_id,
        coalesce(g.gist, r.hash) AS gist, coalesce(d.original, r.hash) AS original,
        coalesce(d.cause, v.cause) AS cause, coalesce(d.reason, v.reason, v.outcome) AS reason,
        r.differs AND m.hash IS NULL AND (v.outcome <> 'document' OR d.hash IS NOT NULL) AS leaves,
        coalesce(bit_count((f.simhash | p.simhash) & ~(f.simhash & p.simhash)) > {bits}, false) AS has_turned,
        coalesce(bit_count((r.held_simhash | p.simhash) & ~(r.held_simhash & p.simhash)) <= {bits}, false) AS as_before
    FROM revisited r JOIN page_outcomes v ON r.hash = v.hash
    LEFT JOIN new_pages p ON r.hash = p.hash
    LEFT JOIN (SELECT hash, md5(text) AS text_id FROM new_documents WHERE hash IN (SELECT hash FROM revisited)) t
        ON r.hash = t.hash
    LEFT JOIN short_pages g ON r.hash = g.hash
    LEFT JOIN former f ON r.hash = f.hash
    LEFT JOIN moved m ON r.hash = m.hash
    LEFT JOIN duplicates d ON r.hash = d.hash
), grouped AS (
    SELECT *, has_turned AND (
        as_before
        OR count_if(has_turned) OVER (PARTITION BY host, original) > 1
        OR count_if(has_turned) OVER (PARTITION BY host, text_id) > 1
        OR count_if(has_turned) OVER (PARTITION BY host, gist) > 1
    ) AS is_notice
    FROM compared
), counted AS (
    SELECT *, count_if(leaves OR is_notice) OVER (PARTITION BY unit) AS doubtful FROM grouped
), judged AS (
    SELECT *, (leaves OR is_notice) AND CASE
        WHEN held_since IS NULL THEN doubtful >= {fewest} AND doubtful > {most} ELSE NOT ({has_ended})
    END AS is_held
    FROM counted
), spread AS (
    SELECT *, NOT kept AND (
        bool_or(is_held AND is_notice) OVER (PARTITION BY host, original)
        OR bool_or(is_held AND is_notice) OVER (PARTITION BY host, text_id)
        OR bool_or(is_held AND is_notice) OVER (PARTITION BY host, gist)
    ) AS shows_the_notice
    FROM judged
)
SELECT seq, hash, host, round, simhash, kept,
    CASE WHEN is_notice OR shows_the_notice THEN {Cause.SAME_TEXT} ELSE cause END AS cause,
    CASE WHEN is_notice OR shows_the_notice THEN 'many pages have turned into one and the same text' ELSE reason END AS reason
FROM spread WHERE is_held OR shows_the_notice
