-- This work's pages, on the hosts where enough kept ones went or changed for a hold to be possible. Mostly there are none.
WITH answered AS (
    SELECT s.seq, s.hash, s.host, s.version, s.kept, s.held_since, s.held_simhash, {unit} AS unit,
        s.kept AND v.clears AND v.digest IS DISTINCT FROM s.digest AS differs
    FROM page_outcomes v JOIN state s ON v.hash = s.hash
    WHERE v.outcome NOT IN ('deferred', 'retry')
), units AS (
    SELECT unit, count_if(kept) AS visited, count_if(differs) AS differing,
        count_if(differs AND held_since IS NOT NULL) AS held
    FROM answered GROUP BY unit
)
SELECT a.*, u.visited FROM answered a JOIN units u ON a.unit = u.unit
WHERE u.held > 0 OR (differing >= {fewest} AND differing > {most})
