-- A page is read again from the archive if it has no meaning yet, or if `keep` would now judge it otherwise.
SELECT {state_except: relevance, reread}, coalesce(new_relevance, CASE WHEN NOT {is_new} THEN relevance END) AS relevance,
    CASE
        WHEN round IS NULL OR version IS NULL OR held_since IS NOT NULL THEN reread
        WHEN {is_new} AND NOT coalesce(is_measured, false) AND (kept OR status IN ('fetched', 'duplicate')) THEN true
        WHEN {is_refined} AND is_measured AND CASE
            WHEN kept OR status = 'duplicate' THEN new_relevance < {least}
            ELSE cause = {Cause.OFF_TOPIC} AND new_relevance >= {least}
        END THEN true
        ELSE reread
    END AS reread
FROM {state} LEFT JOIN (SELECT hash AS scored, relevance AS new_relevance, is_measured FROM relevances) r ON hash = scored
