-- What the live links say of each URL.
SELECT l.target AS hash, floor(sum(l.by_anchor) / nullif(count(l.by_anchor), 0)) AS by_anchor,
    floor(sum(l.by_context) / nullif(count(l.by_context), 0)) AS by_context, min(l.language) AS language,
    substr(max(lpad(CAST(length(l.anchor) AS STRING), 3, '0') || l.anchor), 4) AS anchor  -- the longest
FROM link_scores l JOIN {state} s ON l.source = s.hash AND l.version = s.version
WHERE l.target IN (SELECT hash FROM {state})
GROUP BY l.target
