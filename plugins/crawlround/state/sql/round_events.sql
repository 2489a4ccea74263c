-- What a round or a replay means for each URL that it touches. state/transitions.py says what follows.
WITH facts AS (
    SELECT s.*, v.outcome, v.fetched_at, v.round AS new_round, v.digest AS new_digest,
        v.etag AS new_etag, v.last_modified AS new_last_modified,
        coalesce(d.cause, v.cause) AS new_cause, coalesce(d.reason, v.reason) AS new_reason,
        w.simhash AS new_simhash, t.brief AS new_brief, m.other AS new_similar_to, d.original, k.heir,
        coalesce(v.clears, false) AS clears,
        coalesce(v.outcome NOT IN ('deferred', 'retry') OR (v.outcome = 'retry' AND s.failures >= {retries}), false)
            AS is_settled,
        k.is_lost AS lost_its_original, k.canonical = s.hash AS is_canonical, o.host IS NOT NULL AS in_an_outage,
        q.hash IS NOT NULL AS was_listed, f.hash IS NOT NULL AS is_no_source, b.hash IS NOT NULL AS has_boilerplate,
        u.back_at, u.down_since, p.seq IS NOT NULL AS is_probe
    FROM linked s
    LEFT JOIN page_outcomes v ON s.hash = v.hash
    LEFT JOIN duplicates d ON s.hash = d.hash
    LEFT JOIN originals k ON s.duplicate_of = k.hash
    LEFT JOIN withheld w ON s.hash = w.hash
    LEFT JOIN (SELECT DISTINCT host FROM withheld) o ON s.host = o.host
    LEFT JOIN rereading q ON s.hash = q.hash
    LEFT JOIN (SELECT DISTINCT hash FROM former_sources) f ON s.hash = f.hash
    LEFT JOIN similar_pages m ON s.hash = m.hash
    LEFT JOIN with_boilerplate b ON s.hash = b.hash
    LEFT JOIN (SELECT hash, min(brief) AS brief FROM brief_pages GROUP BY hash) t ON s.hash = t.hash
    LEFT JOIN recoveries u ON s.host = u.host
    LEFT JOIN probes p ON s.seq = p.seq
)
SELECT *,
    CASE
        WHEN outcome = 'document' THEN CASE WHEN original IS NULL THEN '{Event.DOCUMENT}' ELSE '{Event.COPY}' END
        WHEN outcome IN ('noindex', 'shell') THEN '{Event.NO_TEXT}'
        WHEN outcome = 'redirect' THEN '{Event.REDIRECT}'
        WHEN outcome = 'gone' THEN '{Event.GONE}'
        WHEN outcome IN ('sitemap', 'feed') THEN '{Event.SOURCE}'
        WHEN outcome = 'skipped' THEN '{Event.UNWANTED}'
        WHEN outcome = 'blocked' THEN CASE WHEN clears THEN '{Event.FORBIDDEN}' ELSE '{Event.OUT_OF_REACH}' END
        WHEN outcome = 'unchanged' THEN '{Event.UNCHANGED}'
        WHEN outcome = 'held' THEN '{Event.HELD}'
        WHEN outcome = 'unreadable' THEN '{Event.UNREADABLE}'
        WHEN outcome = 'failed' THEN '{Event.FAILED}'
        WHEN outcome = 'retry' AND (is_settled OR NOT {replay}) THEN '{Event.RETRY}'
        WHEN outcome = 'deferred' THEN '{Event.DEFERRED}'
    END AS answer,
    CASE WHEN is_settled AND NOT {replay} THEN fetched_at ELSE {now} END AS answered_at,
    -- A first answer can be as doubtful as a removal.
    clears AND NOT {replay} AND (
        (seed AND (outcome = 'gone' OR original IS NOT NULL)) OR (in_an_outage AND visited_at IS NULL)
    ) AS is_doubtful,
    was_listed OR clears AS was_read,
    CASE WHEN {replay} THEN 0 ELSE cash_given END AS link_cash, walk_given AS link_walk,

    -- A replay of the stored version says nothing of the later answer that a hold is about.
    {replay} AND held_since IS NOT NULL AND held_round IS DISTINCT FROM new_round AS on_{Event.OLDER_THAN_HOLD},
    {replay} AND is_settled AS on_{Event.REPLAYED},
    {replay} AND is_settled AND (
        (status = 'queued' AND failures > 0) OR (status IN ('failed', 'blocked') AND visited_at > fetched_at)
    ) AS on_{Event.OUTDATED},
    was_listed AS on_{Event.REREAD},
    (was_listed AND coalesce(outcome = 'retry', true))
        OR ({replay} AND kept AND outcome IN ('unreadable', 'deferred')) AS on_{Event.REREAD_FAILED},
    is_linked AS on_{Event.LINKED},
    -- Once a date is known, allow for dates that name only the day.
    NOT is_settled AND outcome IS DISTINCT FROM 'retry' AND link_dated > coalesce(dated, 0)
        AND link_dated > visited_at - CASE WHEN dated IS NULL THEN 0 ELSE 86400 END AS on_{Event.ANNOUNCED},
    NOT is_settled AND new_cause IN ({Cause.NO_TIKA}, {Cause.NO_OCR}, {Cause.NO_BROWSER}) AS on_{Event.LACKS_PROGRAM},
    NOT clears AND original IS NOT NULL AS on_{Event.GAVE_WAY},
    NOT clears AND original IS NULL AND heir IS NOT NULL AS on_{Event.ORIGINAL_REPLACED},
    status = 'source' AND (seed OR lapsed_at IS NOT NULL) AND is_no_source AS on_{Event.PAGE_AGAIN},
    NOT clears AND lost_its_original AND heir IS NULL AS on_{Event.ORPHANED},
    NOT clears AND is_canonical AS on_{Event.NAMED_CANONICAL},
    has_boilerplate AS on_{Event.HAS_BOILERPLATE},
    back_at IS NOT NULL AS on_{Event.HOST_RECOVERED},
    link_depth = 0 AS on_{Event.SEED_LEADS_HERE},
    is_probe AS on_{Event.PROBED},
    {blocked} AS on_{Event.BLOCKLISTED}
FROM facts
