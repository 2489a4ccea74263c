-- What the topic is learned from: the examples, the best pages so far, and others that chance picks.
WITH pool AS (
    SELECT * FROM live_meanings WHERE is_example OR status <> 'duplicate'
), chosen AS (
    (SELECT hash, version, is_example FROM pool ORDER BY is_example DESC, relevance DESC, hash LIMIT {size})
    UNION
    (SELECT hash, version, is_example FROM pool ORDER BY hash LIMIT {size})
)
SELECT m.hash, m.language, m.terms, m.vector, c.is_example
FROM (
    SELECT hash, version, language, terms, vector FROM meanings
    UNION ALL
    SELECT hash, version, language, terms, vector FROM new_meanings
) m JOIN chosen c ON m.hash = c.hash AND m.version = c.version
