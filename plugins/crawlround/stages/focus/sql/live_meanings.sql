-- The pages whose stored version has a meaning. An example that redirects stands for the page that it leads to.
WITH live AS (
    SELECT m.hash, m.version, m.language IS NULL AS is_redirect, CASE WHEN m.language IS NULL THEN m.targets END AS targets,
        s.status, s.relevance
    FROM (
        SELECT hash, version, model, language, targets FROM meanings
        UNION ALL
        SELECT hash, version, model, language, targets FROM new_meanings
    ) m JOIN {state} s ON m.hash = s.hash AND m.version = s.version
    WHERE m.model = {model} AND s.status <> 'gone'
), hops AS (
    SELECT hash, explode(targets) AS target FROM live WHERE is_redirect
), first_hops AS (
    SELECT target FROM hops WHERE {is_example}
), led_to AS (
    SELECT target FROM first_hops UNION SELECT target FROM hops WHERE hash IN (SELECT target FROM first_hops)
)
SELECT hash, version, status, relevance, {is_example} OR target IS NOT NULL AS is_example
FROM live LEFT JOIN led_to ON hash = target WHERE NOT is_redirect
