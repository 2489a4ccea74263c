-- `state` or `sources`, with its times from the future moved back.
SELECT {columns},
    CASE
        WHEN due IS NULL THEN NULL
        WHEN {is_waiting} OR (visited_at > {limit} AND {is_large}) THEN least(due, {now})
        WHEN visited_at > {limit} THEN due - {shift}
        ELSE due
    END AS due
FROM {table}
