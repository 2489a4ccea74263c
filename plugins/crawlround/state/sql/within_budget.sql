-- Once a budget is spent, the URLs that still wait under it are skipped.
WITH sites AS (
    SELECT host, count(*) AS spent FROM unbudgeted WHERE {is_spent} GROUP BY host
), marked AS (
    SELECT d.*,
        CASE
            WHEN status <> 'queued' OR visited_at IS NOT NULL THEN NULL
            WHEN (SELECT sum(spent) FROM sites) >= {crawl_budget} THEN 'budget: the crawl has used up budget.pages'
            WHEN spent >= {site_budget} THEN 'budget: the site has used up its pages'
        END AS over_budget
    FROM unbudgeted d LEFT JOIN sites USING (host)
)
SELECT {state_except: status, cause, reason, due},
    CASE WHEN over_budget IS NULL THEN status ELSE 'skipped' END AS status,
    CASE WHEN over_budget IS NULL THEN cause ELSE {Cause.OVER_BUDGET} END AS cause,
    coalesce(over_budget, reason) AS reason,
    CASE WHEN over_budget IS NULL THEN due END AS due
FROM marked
