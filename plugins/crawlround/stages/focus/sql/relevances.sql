-- A page's own score, or an estimate from the links to its URL. All sums are of whole numbers.
WITH measured AS (
    SELECT p.hash, p.score FROM page_scores p JOIN {state} s ON p.hash = s.hash AND p.version = s.version
), known AS (  -- what was last thought of each URL
    SELECT s.hash, s.version, s.seed, s.relevance, m.score,
        coalesce(m.score, floor(s.relevance * {full} + 0.5e0)) AS standing, s.status IN ('fetched', 'duplicate') AS is_read
    FROM {state} s LEFT JOIN measured m ON s.hash = m.hash
), live_links AS (
    SELECT l.source, l.target, t.standing AS target_standing, t.is_read, l.by_anchor IS NULL AS is_redirect
    FROM link_scores l JOIN known k ON l.source = k.hash AND l.version = k.version JOIN known t ON l.target = t.hash
), hubs AS (  -- how relevant the pages have proved that a page links to
    SELECT source, floor(sum(target_standing) / (count(target_standing) + 1)) AS payoff FROM live_links WHERE is_read GROUP BY source
), parents AS (
    -- A page that is off topic still passes on half of what the links to it promised.
    SELECT k.hash, k.standing, coalesce(h.payoff, 0) AS payoff,
        greatest(k.score, floor(coalesce(l.by_anchor, k.relevance * {full}, 0) / 2)) AS strength
    FROM known k LEFT JOIN hubs h ON k.hash = h.source LEFT JOIN linked_urls l ON k.hash = l.hash
    WHERE k.hash IN (SELECT source FROM link_scores)
), inherited AS (
    SELECT l.target AS hash, sum(p.strength) / count(*) AS by_parents, sum(p.payoff) / count(*) AS by_siblings,
        max(CASE WHEN l.is_redirect THEN p.standing END) AS by_redirect
    FROM live_links l JOIN parents p ON l.source = p.hash GROUP BY l.target
), estimated AS (
    SELECT u.hash, i.by_redirect, u.by_model, (coalesce(l.by_anchor, u.by_words) + u.by_words) / 2 AS by_name,
        coalesce(l.by_context, 0) AS by_context, i.by_parents, coalesce(i.by_siblings, 0) AS by_siblings
    FROM url_scores u LEFT JOIN linked_urls l ON u.hash = l.hash LEFT JOIN inherited i ON u.hash = i.hash
), weighed AS (
    SELECT hash, by_redirect, by_context, by_parents, by_siblings,
        (1 - {model_share}) * by_name + {model_share} * by_model AS by_name
    FROM estimated
), combined AS (
    -- A URL from a sitemap has only its name to go by.
    SELECT hash, greatest(by_redirect, floor(
        ({name} * by_name + {context} * by_context + {parents} * coalesce(by_parents, by_name) + {siblings} * by_siblings)
    )) AS estimate
    FROM weighed
)
SELECT hash, score / {full} AS relevance, true AS is_measured FROM measured
UNION ALL
SELECT hash, greatest(estimate, CASE WHEN NOT {all} THEN standing END) / {full}, false FROM (
    -- Examples go first. A seed comes before all but the most promising links.
    SELECT hash, k.standing, CASE WHEN {is_example} THEN {full} WHEN k.seed THEN floor(({full} + estimate) / 2) ELSE estimate END AS estimate
    FROM combined JOIN known k USING (hash)
) ranked
