-- This round's documents, and the kept pages that one of them might be a copy of.
WITH arriving AS (
    SELECT p.* FROM new_pages p JOIN page_outcomes v ON p.hash = v.hash WHERE v.outcome = 'document'
), masks AS (
    SELECT explode(array({masks})) AS mask
), probes AS (
    SELECT DISTINCT mask, simhash, simhash & mask AS band FROM arriving CROSS JOIN masks WHERE sketch IS NOT NULL
), near AS (
    SELECT o.hash, o.version
    FROM (SELECT hash, version, simhash, mask, simhash & mask AS band FROM pages CROSS JOIN masks) o
    JOIN probes n ON o.mask = n.mask AND o.band = n.band
    WHERE {near} AND bit_count((o.simhash | n.simhash) & ~(o.simhash & n.simhash)) <= {max_distance}
), candidates AS (
    SELECT hash, version FROM near
    UNION
    SELECT hash, version FROM pages WHERE exact IN (SELECT exact FROM arriving)
    UNION
    SELECT hash, version FROM pages WHERE hash IN (SELECT canonical FROM arriving WHERE canonical IS NOT NULL)
    UNION
    SELECT hash, version FROM pages WHERE canonical IN (SELECT hash FROM arriving)
)
SELECT p.hash, p.exact, p.simhash, p.sketch, CASE WHEN s.held_since IS NULL THEN p.canonical END AS canonical, p.variant,
    true AS standing, true AS unchanged, s.seq AS place, p.version,
    CASE WHEN s.held_since IS NULL THEN p.preference END AS preference, true AS was_kept, s.similar_to
FROM candidates c
JOIN state s ON c.hash = s.hash AND c.version = s.version
JOIN pages p ON c.hash = p.hash AND c.version = p.version
WHERE s.kept AND {came_before} AND NOT EXISTS (SELECT 1 FROM page_outcomes v WHERE v.hash = c.hash AND v.clears)
    -- A page that is held though it redirects must not keep its new URL out.
    AND s.held_cause IS DISTINCT FROM {Cause.REDIRECT} AND NOT EXISTS (
        SELECT 1 FROM withheld w WHERE w.hash = c.hash AND w.cause = {Cause.REDIRECT}
    )
UNION ALL
SELECT a.hash, a.exact, a.simhash, a.sketch, a.canonical, a.variant,
    false, coalesce(s.kept AND ({replay} OR s.digest = a.digest), false),
    -- Kept pages come in an order that is the same each night: first those that others are similar to.
    CASE WHEN NOT coalesce(s.kept, false) THEN a.place WHEN s.similar_to IS NULL THEN s.seq - 2 * {head_start}
        ELSE s.seq - {head_start} END,
    a.version, a.preference, coalesce(s.kept, false), s.similar_to
FROM arriving a LEFT JOIN (SELECT * FROM state WHERE hash IN (SELECT hash FROM page_outcomes)) s ON a.hash = s.hash
