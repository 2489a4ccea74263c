WITH compared AS (
    SELECT t.hash, t.url, n.status, n.cause, n.reason,
        CASE WHEN o.kept THEN o.digest END AS old_digest, CASE WHEN n.kept THEN n.digest END AS new_digest
    FROM {touched} t JOIN next_state n ON t.hash = n.hash
    LEFT JOIN (SELECT * FROM state WHERE kept AND hash IN (SELECT hash FROM {touched})) o ON t.hash = o.hash
)
SELECT {commit} AS commit, hash, url, old_digest, new_digest,
    CASE WHEN old_digest IS NULL THEN 'added' WHEN new_digest IS NULL THEN 'removed' ELSE 'changed' END AS op,
    CASE WHEN new_digest IS NULL THEN cause END AS cause,
    CASE WHEN new_digest IS NULL THEN coalesce(reason, status) END AS reason
FROM compared WHERE old_digest IS DISTINCT FROM new_digest
