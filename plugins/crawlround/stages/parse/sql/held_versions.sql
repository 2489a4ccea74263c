-- How the kept pages among this work's responses were read.
SELECT p.hash, p.version, p.round, p.digest, p.blocks_id, p.dropped, p.read_id, p.stored_id, s.reread
FROM pages p JOIN state s ON p.hash = s.hash AND p.version = s.version
WHERE s.kept AND s.hash IN (SELECT hash FROM round_outcomes WHERE result = 'ok')
