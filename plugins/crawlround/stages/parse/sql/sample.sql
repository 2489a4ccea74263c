-- For each host of this round, the layouts of its pages with the lowest hashes: a sample that no order can change.
WITH newest AS (
    SELECT *, row_number() OVER (PARTITION BY hash ORDER BY version DESC) AS age
    FROM (
        SELECT host, hash, version, blocks, sizes FROM seen_layouts
        UNION ALL
        SELECT host, hash, version, blocks, sizes FROM layouts
        WHERE host IN (SELECT host FROM round_outcomes WHERE result = 'ok')
    ) every_version
)
SELECT * FROM (
    SELECT *, row_number() OVER (PARTITION BY host ORDER BY hash) AS nth FROM newest WHERE age = 1
) ranked WHERE nth <= {size}
