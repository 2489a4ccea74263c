-- The state under changed seeds, scope, blocks or other rules. `refusals` has the URLs that are now refused, and
-- `withheld` the kept pages that would be, were their removal not held.
WITH with_refusals AS (
    SELECT j.*, v.cause AS refusal_cause, v.reason AS refusal, n.hash IS NOT NULL AS is_seed, {blocked} AS is_blocked,
        coalesce(v.cause = {Cause.OUT_OF_SCOPE}, false) AS out_of_scope,
        coalesce(o.cause = {Cause.OUT_OF_SCOPE}, false) AS orphaned,
        w.hash IS NOT NULL AS is_withheld, w.reason AS withheld_reason,
        coalesce(j.held_cause = {Cause.OUT_OF_SCOPE}, false) AS was_withheld, f.hash IS NOT NULL AS was_a_document
    FROM joined j
    LEFT JOIN (SELECT hash, reason FROM withheld) w ON j.hash = w.hash
    LEFT JOIN (SELECT DISTINCT hash FROM changes WHERE {from_the_first_release}) f ON j.hash = f.hash
    LEFT JOIN refusals v ON j.hash = v.hash
    LEFT JOIN refusals o ON j.duplicate_of = o.hash
    LEFT JOIN (SELECT hash FROM seeds) n ON j.hash = n.hash
), judged AS (
    SELECT *,
        status <> 'source' AND (out_of_scope OR (refusal_cause IS NOT NULL AND status IN ('queued', 'skipped'))) AS refused,
        coalesce(NOT is_new AND NOT is_withheld AND (
            orphaned
            OR (status = 'skipped' AND cause IN ({Cause.OUT_OF_SCOPE}, {Cause.SKIPPED_TYPE}) AND {scope_changed})
            OR (status IN ('skipped', 'source') AND is_seed AND NOT seed)
            OR (status = 'skipped' AND cause IN ({Cause.TRAP}, {Cause.BARREN_SHAPE}) AND ({traps_changed} OR is_seed))
            OR (status = 'skipped' AND cause = {Cause.OVER_BUDGET} AND {budget_changed})
            OR (status = 'blocked' AND cause = {Cause.BLOCKLISTED} AND NOT is_blocked)
            OR (status IN ('blocked', 'failed', 'queued') AND {access_changed})
            OR (status = 'redirected' AND {access_changed} AND {has_login})
            OR (status = 'queued' AND cause IN ({Cause.NO_TIKA}, {Cause.NO_OCR}, {Cause.NO_BROWSER}) AND {programs_changed})
            OR (cause = {Cause.NEEDS_JAVASCRIPT} AND {render_changed} AND {may_render})
            OR (cause IN ({Cause.NO_BROWSER}, {Cause.RENDER_TIMED_OUT}, {Cause.RENDER_CRASHED}, {Cause.RENDER_FAILED})
                AND {render_changed})
        ), false) AS another_chance,
        coalesce(round IS NOT NULL AND refusal_cause IS DISTINCT FROM {Cause.OUT_OF_SCOPE} AND (
            reread
            OR (cause = {Cause.CUT_SHORT} AND {programs_changed})  -- a PDF whose scans or attachments were left out
            OR (status = 'skipped' AND cause = {Cause.OUT_OF_SCOPE} AND {scope_changed} AND refusal_cause IS NULL)
            OR ((status = 'duplicate' OR (kept AND similar_to IS NOT NULL)) AND {dedup_changed} AND NOT orphaned)
            OR ({content_changed} AND (kept OR status IN ('fetched', 'duplicate') OR cause = {Cause.UNREADABLE}))
        ), false) AS from_the_archive,
        NOT (out_of_scope OR was_withheld OR is_withheld) AS hold_stands
    FROM with_refusals
), updated AS (
    SELECT {state_except:
            rank, status, cause, reason, due, cash, seed, depth, nearer_parent, walk, revisit, failures, version,
            digest, kept, duplicate_of, held_since, held_round, held_cause, held_reason, held_simhash, lapsed_at, reread},
        is_blocked, another_chance OR was_withheld AS is_due_if_queued, CASE WHEN NOT was_withheld THEN due END AS old_due,
        CASE WHEN NOT out_of_scope THEN rank / nullif({rank_left}, 0) END AS rank,
        CASE
            WHEN refused THEN 'skipped'
            WHEN is_blocked AND (another_chance OR status = 'queued') THEN 'blocked'
            WHEN another_chance THEN 'queued'
            ELSE status
        END AS status,
        CASE
            WHEN refused THEN refusal_cause
            WHEN is_blocked AND (another_chance OR status = 'queued') THEN {Cause.BLOCKLISTED}
            WHEN another_chance THEN {Cause.WAITING}
            ELSE cause
        END AS cause,
        CASE
            WHEN refused THEN refusal
            WHEN is_blocked AND (another_chance OR status = 'queued') THEN 'blocked by the operator'
            WHEN NOT another_chance THEN reason
        END AS reason,
        CASE WHEN is_seed AND NOT seed THEN cash + 1 ELSE cash END AS cash,
        is_seed AS seed,
        CASE WHEN is_seed THEN 0 ELSE lowest_depth END AS depth,
        nearest_parent AS nearer_parent,
        CASE WHEN is_new THEN link_walk ELSE walk END AS walk,
        CASE WHEN NOT {recrawl_changed} THEN revisit END AS revisit,
        CASE WHEN another_chance THEN 0 ELSE failures END AS failures,
        CASE WHEN NOT out_of_scope THEN version END AS version,
        CASE WHEN NOT out_of_scope THEN digest END AS digest,
        kept AND NOT out_of_scope AS kept,
        CASE WHEN NOT (out_of_scope OR another_chance) THEN duplicate_of END AS duplicate_of,
        CASE WHEN is_withheld AND NOT was_withheld THEN {now} WHEN is_withheld OR hold_stands THEN held_since END AS held_since,
        CASE WHEN hold_stands THEN held_round END AS held_round,
        CASE WHEN is_withheld THEN {Cause.OUT_OF_SCOPE} WHEN hold_stands THEN held_cause END AS held_cause,
        CASE WHEN hold_stands THEN held_reason ELSE withheld_reason END AS held_reason,
        CASE WHEN hold_stands THEN held_simhash END AS held_simhash,
        CASE WHEN (kept AND out_of_scope) OR (was_a_document AND NOT kept) THEN visited_at ELSE lapsed_at END AS lapsed_at,
        CASE WHEN from_the_archive AND NOT refused THEN true END AS reread
    FROM judged
)
SELECT *,
    CASE
        WHEN held_cause = {Cause.OUT_OF_SCOPE} THEN {due}
        WHEN is_blocked OR status = 'skipped' OR (reread AND version IS NULL AND status = 'queued') THEN NULL
        WHEN status = 'queued' THEN CASE WHEN is_due_if_queued THEN {now} ELSE old_due END
        WHEN {recrawl_changed} AND refetch IS NULL THEN {due}
        ELSE least(old_due, {due})
    END AS due
FROM updated
