-- The state after a round or a replay.
WITH lost_originals AS (  -- originals that went or changed
    SELECT s.hash FROM state s JOIN page_outcomes v ON s.hash = v.hash LEFT JOIN duplicates d ON s.hash = d.hash
    WHERE s.kept AND v.clears AND (v.outcome <> 'document' OR d.hash IS NOT NULL OR v.digest <> s.digest)
), with_outcomes AS (
    SELECT {hint} j.*, v.outcome, v.round AS outcome_round, v.fetched_at, v.digest AS outcome_digest,
        coalesce(d.cause, v.cause) AS outcome_cause, coalesce(d.reason, v.reason) AS outcome_reason,
        coalesce(v.clears, false) AS clears, d.original,
        k.hash IS NOT NULL AND NOT coalesce(v.clears, false) AS orphaned,
        NOT {replay} AND coalesce(v.outcome <> 'deferred', false) AS tried,
        coalesce(v.outcome NOT IN ('deferred', 'retry') OR (v.outcome = 'retry' AND j.failures >= {retries}), false)
            AND NOT ({replay} AND j.status = 'queued' AND j.failures > 0)
            AND NOT ({replay} AND j.status IN ('failed', 'blocked') AND coalesce(j.visited_at > v.fetched_at, false))
            AS settled,
        {rank} AS next_rank
    FROM joined j
    LEFT JOIN page_outcomes v ON j.hash = v.hash
    LEFT JOIN duplicates d ON j.hash = d.hash
    LEFT JOIN lost_originals k ON j.duplicate_of = k.hash
    LEFT JOIN ranks r ON j.seq = r.seq
), updated AS (
    SELECT {state_except:
            status, cause, reason, due, rank, cash, depth, nearer_parent, walk, dated, visited_at, revisit, failures,
            round, version, digest, kept, duplicate_of},
        coalesce(outcome_cause IN ({Cause.NO_TIKA}), false) AS lacks_program,
        settled, tried, orphaned, due AS old_due, link_depth,
        CASE
            WHEN orphaned THEN 'queued'
            WHEN NOT settled THEN CASE WHEN tried THEN 'queued' ELSE status END
            WHEN original IS NOT NULL THEN 'duplicate'
            WHEN outcome IN ('document', 'noindex', 'shell', 'unchanged') THEN 'fetched'
            WHEN outcome IN ('sitemap', 'feed') THEN 'source'
            WHEN outcome IN ('unreadable', 'retry') THEN 'failed'
            WHEN outcome = 'redirect' THEN 'redirected'
            ELSE outcome
        END AS status,
        CASE
            WHEN orphaned THEN {Cause.ORIGINAL_GONE}
            WHEN settled OR tried OR (outcome = 'deferred' AND status = 'queued') THEN outcome_cause
            ELSE cause
        END AS cause,
        CASE
            WHEN orphaned THEN 'the page that it was a duplicate of has gone or changed'
            WHEN settled OR tried OR (outcome = 'deferred' AND status = 'queued') THEN outcome_reason
            ELSE reason
        END AS reason,
        next_rank AS rank,
        CASE WHEN {replay} THEN cash WHEN clears THEN link_cash ELSE cash + link_cash END AS cash,
        lowest_depth AS depth, nearest_parent AS nearer_parent,
        CASE WHEN status = 'queued' AND NOT settled THEN coalesce(link_walk, walk) END AS walk,
        greatest(dated, link_dated) AS dated,
        -- A later date in a sitemap or feed. Once one is known, allow for dates that name only the day.
        coalesce(link_dated > coalesce(dated, 0)
            AND link_dated > visited_at - CASE WHEN dated IS NULL THEN 0 ELSE 86400 END, false) AS announced,
        CASE WHEN settled AND tried THEN fetched_at ELSE visited_at END AS visited_at,
        CASE
            WHEN NOT (settled AND tried AND {adaptive} AND visited_at IS NOT NULL) THEN revisit
            WHEN outcome IN ('retry', 'failed', 'blocked') THEN revisit
            WHEN clears AND outcome_digest IS DISTINCT FROM digest
                THEN greatest(coalesce(revisit, {after}) / 2, {shortest})
            ELSE least(coalesce(revisit, {after}) * 1.5e0, {longest})
        END AS revisit,
        CASE WHEN NOT tried THEN failures WHEN settled THEN 0 ELSE failures + 1 END AS failures,
        CASE WHEN clears OR (outcome = 'unreadable' AND NOT kept) THEN outcome_round ELSE round END AS round,
        CASE WHEN clears THEN {commit} ELSE version END AS version,
        CASE WHEN clears THEN outcome_digest ELSE digest END AS digest,
        CASE WHEN clears THEN outcome = 'document' AND original IS NULL ELSE kept END AS kept,
        CASE WHEN clears THEN original WHEN NOT orphaned THEN duplicate_of END AS duplicate_of
    FROM with_outcomes
), scheduled AS (
    SELECT *, {blocked} AS is_blocked,
        CASE
            WHEN orphaned THEN {now}
            WHEN settled AND {replay} AND {due} IS NOT NULL THEN least(old_due, {due})
            WHEN settled THEN {due}
            WHEN lacks_program THEN {now} + 86400  -- or as soon as it is there; see after_rules.sql
            WHEN tried THEN {now} + least(60 * power(5, least(failures, 6) - 1), {after})
            WHEN announced AND old_due IS NOT NULL THEN least(old_due, {now})
            ELSE old_due
        END AS next_due
    FROM updated
)
SELECT {state_except: status, cause, reason, due},
    CASE WHEN is_blocked AND status = 'queued' THEN 'blocked' ELSE status END AS status,
    CASE WHEN is_blocked AND status = 'queued' THEN {Cause.BLOCKLISTED} ELSE cause END AS cause,
    CASE WHEN is_blocked AND status = 'queued' THEN 'blocked by the operator' ELSE reason END AS reason,
    CASE
        WHEN is_blocked OR next_due IS NULL THEN NULL
        WHEN link_depth = 0 AND status <> 'queued' THEN least(next_due, {seed_due})  -- a seed redirects here
        ELSE next_due
    END AS due
FROM scheduled
