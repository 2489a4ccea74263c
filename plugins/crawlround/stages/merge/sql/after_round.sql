-- The state after a round or a replay.
WITH lost_originals AS (  -- originals that went or changed. One that only gave way hands its copies to `heir`.
    SELECT s.hash, CASE WHEN NOT coalesce(v.clears, false) OR v.digest = s.digest THEN d.original END AS heir
    FROM (SELECT * FROM state WHERE kept AND hash IN (SELECT hash FROM touched)) s
    LEFT JOIN page_outcomes v ON s.hash = v.hash LEFT JOIN duplicates d ON s.hash = d.hash
    WHERE d.hash IS NOT NULL OR (v.clears AND (v.outcome <> 'document' OR v.digest <> s.digest))
), with_outcomes AS (
    SELECT {hint} j.*, v.outcome, v.round AS outcome_round, v.fetched_at, v.digest AS outcome_digest,
        coalesce(d.cause, v.cause) AS outcome_cause, coalesce(d.reason, v.reason) AS outcome_reason,
        coalesce(v.clears, false) AS clears, d.original, k.heir,
        k.hash IS NOT NULL AND k.heir IS NULL AND NOT coalesce(v.clears, false) AS orphaned,
        NOT {replay} AND coalesce(v.outcome <> 'deferred', false) AS tried,
        coalesce(v.outcome NOT IN ('deferred', 'retry') OR (v.outcome = 'retry' AND j.failures >= {retries}), false)
            AND NOT ({replay} AND j.status = 'queued' AND j.failures > 0)
            AND NOT ({replay} AND j.status IN ('failed', 'blocked') AND coalesce(j.visited_at > v.fetched_at, false))
            AS settled,
        CASE WHEN v.clears THEN v.outcome = 'document' ELSE j.kept END AND d.hash IS NULL AS stays,
        -- A replay of the version held says nothing of the later answer that a hold is about.
        NOT {replay} OR j.held_since IS NULL OR coalesce(j.held_round = v.round, false) AS bears_on_hold,
        w.simhash AS withheld_simhash, o.host IS NOT NULL AS in_an_outage,
        q.hash IS NOT NULL AS was_reread, q.hash IS NOT NULL AND coalesce(v.outcome = 'retry', true) AS lost_its_record,
        j.status = 'source' AND (j.seed OR j.lapsed_at IS NOT NULL) AND f.hash IS NOT NULL AS is_a_page_again,
        c.hash IS NOT NULL AND NOT coalesce(v.clears, false) AS is_named_canonical,
        m.other AS now_similar_to, b.hash IS NOT NULL AS has_boilerplate,
        t.brief AS outcome_brief, u.back_at, u.down_since, p.seq IS NOT NULL AS is_probe,
        {rank} AS next_rank
    FROM joined j
    LEFT JOIN page_outcomes v ON j.hash = v.hash
    LEFT JOIN duplicates d ON j.hash = d.hash
    LEFT JOIN lost_originals k ON j.duplicate_of = k.hash
    LEFT JOIN withheld w ON j.hash = w.hash
    LEFT JOIN (SELECT DISTINCT host FROM withheld) o ON j.host = o.host
    LEFT JOIN rereading q ON j.hash = q.hash
    LEFT JOIN (SELECT DISTINCT hash FROM former_sources) f ON j.hash = f.hash
    LEFT JOIN (SELECT DISTINCT hash, canonical FROM new_pages WHERE canonical IS NOT NULL AND {dedup} AND NOT {replay}) c
        ON j.duplicate_of = c.hash AND j.hash = c.canonical
    LEFT JOIN similar_pages m ON j.hash = m.hash
    LEFT JOIN with_boilerplate b ON j.hash = b.hash
    LEFT JOIN (SELECT hash, min(brief) AS brief FROM brief_pages GROUP BY hash) t ON j.hash = t.hash
    LEFT JOIN recoveries u ON j.host = u.host
    LEFT JOIN probes p ON j.seq = p.seq
    LEFT JOIN ranks r ON j.seq = r.seq
), judged AS (
    SELECT *, coalesce(outcome = 'held', false) AND bears_on_hold AS is_withheld,
        stays AND NOT (clears AND bears_on_hold) AS hold_stands,
        coalesce(settled AND tried, false) AS is_visit,
        coalesce(settled OR tried OR original IS NOT NULL OR (outcome = 'deferred' AND status = 'queued'), false)
            AS has_a_new_cause
    FROM with_outcomes
), updated AS (
    SELECT {state_except:
            status, cause, reason, due, rank, cash, depth, nearer_parent, walk, dated, visited_at, revisit, failures,
            round, version, digest, kept, duplicate_of, held_since, held_round, held_cause, held_reason, held_simhash,
            brief, lapsed_at, refetch, reread, similar_to},
        back_at, down_since, is_probe,
        settled, tried, due AS old_due, link_depth, kept AND original IS NOT NULL AS gave_way,
        orphaned OR is_a_page_again OR is_named_canonical OR (lost_its_record AND NOT kept) AS is_wanted_now,
        coalesce(outcome_cause IN ({Cause.NO_TIKA}, {Cause.NO_OCR}, {Cause.NO_BROWSER}), false) AS lacks_program,
        CASE
            WHEN orphaned OR is_a_page_again THEN 'queued'
            WHEN original IS NOT NULL AND (settled OR NOT clears) THEN 'duplicate'
            WHEN NOT settled THEN CASE WHEN tried THEN 'queued' ELSE status END
            WHEN outcome IN ('document', 'noindex', 'shell', 'unchanged', 'held') THEN 'fetched'
            WHEN outcome IN ('sitemap', 'feed') THEN 'source'
            WHEN outcome IN ('unreadable', 'retry') THEN 'failed'
            WHEN outcome = 'redirect' THEN 'redirected'
            ELSE outcome
        END AS status,
        CASE
            WHEN orphaned THEN {Cause.ORIGINAL_GONE}
            WHEN is_a_page_again THEN {Cause.WAITING}
            WHEN outcome = 'held' AND settled THEN CASE WHEN status = 'fetched' THEN cause ELSE {Cause.OK} END
            WHEN has_a_new_cause THEN outcome_cause
            ELSE cause
        END AS cause,
        CASE
            WHEN orphaned THEN 'the page that it was a duplicate of has gone or changed'
            WHEN is_a_page_again THEN 'it is no longer a sitemap or feed'
            WHEN outcome = 'held' AND settled THEN CASE WHEN status = 'fetched' THEN reason END
            WHEN has_a_new_cause THEN outcome_reason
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
        CASE WHEN is_visit THEN fetched_at ELSE visited_at END AS visited_at,
        CASE
            WHEN NOT (is_visit AND {adaptive} AND visited_at IS NOT NULL) THEN revisit
            WHEN outcome IN ('retry', 'failed', 'blocked', 'held') THEN revisit
            WHEN stays AND lapsed_at IS NOT NULL THEN NULL  -- the interval grew while the page was gone
            WHEN clears AND outcome_digest IS DISTINCT FROM digest
                THEN greatest(coalesce(revisit, {after}) / 2, {shortest})
            ELSE least(coalesce(revisit, {after}) * 1.5e0, {longest})
        END AS revisit,
        CASE WHEN NOT tried THEN failures WHEN settled THEN 0 ELSE failures + 1 END AS failures,
        CASE WHEN clears OR (outcome = 'unreadable' AND NOT kept) THEN outcome_round ELSE round END AS round,
        CASE WHEN clears THEN {commit} ELSE version END AS version,
        CASE WHEN clears THEN outcome_digest ELSE digest END AS digest,
        stays AS kept,
        CASE WHEN NOT stays THEN NULL WHEN clears THEN now_similar_to ELSE similar_to END AS similar_to,
        CASE WHEN clears OR original IS NOT NULL THEN original WHEN NOT orphaned THEN coalesce(heir, duplicate_of) END
            AS duplicate_of,
        CASE WHEN is_withheld THEN coalesce(held_since, {started_at}) WHEN hold_stands THEN held_since END AS held_since,
        CASE WHEN is_withheld THEN outcome_round WHEN hold_stands THEN held_round END AS held_round,
        CASE WHEN is_withheld THEN outcome_cause WHEN hold_stands THEN held_cause END AS held_cause,
        CASE WHEN is_withheld THEN outcome_reason WHEN hold_stands THEN held_reason END AS held_reason,
        CASE WHEN is_withheld THEN withheld_simhash WHEN hold_stands THEN held_simhash END AS held_simhash,
        CASE WHEN is_withheld OR (clears AND bears_on_hold) THEN outcome_brief ELSE brief END AS brief,
        CASE
            WHEN stays THEN NULL
            WHEN kept THEN CASE WHEN is_visit THEN fetched_at ELSE {now} END
            WHEN lapsed_at IS NOT NULL OR NOT (is_visit AND clears) THEN lapsed_at
            -- A first answer that is as doubtful as a removal.
            WHEN (seed AND (outcome = 'gone' OR original IS NOT NULL)) OR (in_an_outage AND visited_at IS NULL)
                THEN fetched_at
        END AS lapsed_at,
        -- A page with boilerplate loses it at its next visit, or from the archive once nothing is due.
        CASE WHEN lost_its_record OR is_named_canonical OR (refetch AND NOT is_visit) OR (has_boilerplate AND stays)
            THEN true END AS refetch,
        CASE WHEN (reread OR (has_boilerplate AND stays)) AND NOT (was_reread OR clears) THEN true END AS reread
    FROM judged
), scheduled AS (
    SELECT *, {blocked} AS is_blocked,
        CASE
            WHEN is_wanted_now THEN {now}
            -- Its host answers again, and it went at about the same time as the pages that are back.
            WHEN back_at > visited_at AND coalesce(held_since, lapsed_at, visited_at) > down_since - 7 * 86400 AND (
                held_cause <> {Cause.OUT_OF_SCOPE} OR (lapsed_at IS NOT NULL AND {is_lost})
                OR (status = 'failed' AND cause <> {Cause.UNREADABLE} AND held_since IS NULL)
            ) THEN {now}
            WHEN settled AND {replay} AND {due} IS NOT NULL THEN least(old_due, {due})
            WHEN settled AND {replay} AND refetch THEN old_due
            WHEN settled OR gave_way THEN {due}
            WHEN lacks_program THEN {now} + 86400  -- or as soon as it is there; see after_rules.sql
            WHEN tried THEN {now} + least(60 * power(5, least(failures, 6) - 1), {after})
            WHEN announced AND old_due IS NOT NULL AND held_since IS NULL THEN least(old_due, {now})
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
        WHEN link_depth = 0 AND status <> 'queued' AND held_since IS NULL THEN least(next_due, {seed_due})  -- a seed redirects here
        WHEN is_probe AND NOT kept AND status <> 'queued' THEN least(next_due, visited_at + 0.9e0 * 86400)
        ELSE next_due
    END AS due
FROM scheduled
