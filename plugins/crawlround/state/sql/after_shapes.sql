SELECT {state_except: status, cause, reason, due},
    CASE WHEN changed IS NULL THEN status WHEN stopped_for IS NULL THEN 'queued' ELSE 'skipped' END AS status,
    CASE
        WHEN changed IS NULL THEN cause WHEN stopped_for IS NULL THEN {Cause.WAITING} ELSE {Cause.BARREN_SHAPE}
    END AS cause,
    CASE WHEN changed IS NULL THEN reason ELSE stopped_for END AS reason,
    CASE WHEN changed IS NULL THEN due WHEN stopped_for IS NULL THEN {now} END AS due
FROM next_state LEFT JOIN (SELECT seq AS changed, reason AS stopped_for FROM shape_changes) c ON seq = changed
