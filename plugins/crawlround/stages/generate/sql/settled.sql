-- The listed hosts' pages that are not due, so that a redirect to one does not fetch it again.
SELECT s.hash, t.part FROM state s JOIN routed t ON s.host = t.host
WHERE s.status IN ('fetched', 'duplicate', 'gone') AND (s.due IS NULL OR s.due > {now} OR s.visited_at >= {recrawl_before})
