SELECT {state_except: due, found_at, visited_at, held_since, lapsed_at},
    CASE
        WHEN due IS NULL THEN NULL
        WHEN status = 'queued' OR (visited_at > {limit} AND {is_large}) THEN least(due, {now})
        WHEN visited_at > {limit} THEN due - {shift}
        ELSE due
    END AS due,
    CASE WHEN found_at > {limit} THEN found_at - {shift} ELSE found_at END AS found_at,
    CASE WHEN visited_at > {limit} THEN visited_at - {shift} ELSE visited_at END AS visited_at,
    CASE WHEN held_since > {limit} THEN held_since - {shift} ELSE held_since END AS held_since,
    CASE WHEN lapsed_at > {limit} THEN lapsed_at - {shift} ELSE lapsed_at END AS lapsed_at
FROM state
