-- Has a row if a lane was cut off, and what the limits left of it could not fill a round.
SELECT is_recrawl FROM (
    SELECT is_recrawl, 1 AS shortlisted, 0 AS allowed FROM shortlist
    UNION ALL
    SELECT is_recrawl, 0, 1 FROM eligible
) counted GROUP BY is_recrawl HAVING sum(shortlisted) = {length} AND sum(allowed) < {size}
