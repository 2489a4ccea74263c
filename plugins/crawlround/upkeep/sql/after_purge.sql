-- The host's URLs become blocked and never visited. Copies of its pages on other hosts get another chance.
WITH affected AS (
    SELECT s.*, s.host = {host} AS purged, s.host <> {host} AND o.hash IS NOT NULL AS orphaned,
        s.host = {host} AND s.status NOT IN ('skipped', 'source') AS barred
    FROM state s LEFT JOIN (SELECT hash FROM state WHERE host = {host}) o ON s.duplicate_of = o.hash
)
SELECT {state_except:
        status, cause, reason, due, visited_at, revisit, failures, round, version, digest, kept, duplicate_of,
        held_since, held_round, held_cause, held_reason, held_simhash, lapsed_at, reread},
    CASE WHEN barred THEN 'blocked' WHEN orphaned THEN 'queued' ELSE status END AS status,
    CASE WHEN barred THEN {Cause.BLOCKLISTED} WHEN orphaned THEN {Cause.ORIGINAL_GONE} ELSE cause END AS cause,
    CASE
        WHEN barred THEN 'blocked by the operator'
        WHEN orphaned THEN 'the page that it was a duplicate of has been purged'
        ELSE reason
    END AS reason,
    CASE WHEN orphaned THEN {now} WHEN NOT purged THEN due END AS due,
    CASE WHEN NOT purged THEN visited_at END AS visited_at,
    CASE WHEN NOT purged THEN revisit END AS revisit,
    CASE WHEN purged THEN 0 ELSE failures END AS failures,
    CASE WHEN NOT purged THEN round END AS round,
    CASE WHEN NOT purged THEN version END AS version,
    CASE WHEN NOT purged THEN digest END AS digest,
    kept AND NOT purged AS kept,
    CASE WHEN NOT (purged OR orphaned) THEN duplicate_of END AS duplicate_of,
    CASE WHEN NOT purged THEN held_since END AS held_since,
    CASE WHEN NOT purged THEN held_round END AS held_round,
    CASE WHEN NOT purged THEN held_cause END AS held_cause,
    CASE WHEN NOT purged THEN held_reason END AS held_reason,
    CASE WHEN NOT purged THEN held_simhash END AS held_simhash,
    CASE WHEN NOT purged THEN lapsed_at END AS lapsed_at,
    CASE WHEN NOT purged THEN reread END AS reread
FROM affected
