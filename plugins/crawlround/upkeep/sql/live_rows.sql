-- Which rows of the files under compaction stay. What is outranked among these files is so in the whole table.
WITH newest_layouts AS (
    SELECT * FROM (
        SELECT *, row_number() OVER (PARTITION BY id ORDER BY version DESC) AS age FROM held_rows WHERE kind = 'layouts'
    ) aged WHERE age = 1
), attempts AS (
    SELECT *, dense_rank() OVER (PARTITION BY id ORDER BY version DESC) AS age FROM held_rows WHERE kind = 'outcomes'
)
SELECT h.bundle AS part, h.nth FROM held_rows h JOIN state s ON h.id = s.hash AND h.version = s.version
WHERE h.kind IN ('pages', 'links', 'meanings') OR (h.kind = 'documents' AND s.kept)
UNION ALL
SELECT h.bundle, h.nth FROM held_rows h JOIN state s ON h.id = s.seq AND h.version = s.version WHERE h.kind = 'edges'
UNION ALL
SELECT bundle, nth FROM (
    SELECT *, row_number() OVER (PARTITION BY host ORDER BY id) AS place FROM newest_layouts
) ranked WHERE place <= {sample}
UNION ALL
SELECT a.bundle, a.nth FROM attempts a LEFT JOIN state s ON a.id = s.hash
WHERE a.age <= {outcomes_kept} OR a.version = s.round OR a.version = s.held_round
