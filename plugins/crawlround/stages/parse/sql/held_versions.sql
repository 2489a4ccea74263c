-- How the kept pages among this work's responses were read.
WITH held AS (
    SELECT p.hash, p.version, p.digest, p.blocks_id, p.dropped
    FROM pages p JOIN state s ON p.hash = s.hash AND p.version = s.version
    WHERE s.kept AND s.hash IN (SELECT hash FROM round_outcomes WHERE result = 'ok')
)
SELECT h.hash, h.digest, h.blocks_id, h.dropped, d.outline
FROM held h LEFT JOIN (
    SELECT hash, version, outline FROM documents WHERE hash IN (SELECT hash FROM held WHERE blocks_id IS NULL)
) d ON h.hash = d.hash AND h.version = d.version
