-- Old and new URLs in the columns of `state`, beside what the latest links say of them.
WITH everyone AS (
    SELECT {state_except:} FROM state
    UNION ALL
    SELECT {first_state} FROM discovered
), parents AS (
    SELECT hash, seq FROM state WHERE hash IN (SELECT parent FROM mentions WHERE NOT is_new)
    UNION ALL
    SELECT hash, seq FROM discovered
), linked AS (
    SELECT m.seq, m.is_new, m.cash, m.dated, m.depth, p.seq AS parent, {walk} AS walk
    FROM mentions m LEFT JOIN parents p ON m.parent = p.hash
)
SELECT e.*, coalesce(m.is_new, false) AS is_new, coalesce(m.cash, 0) AS link_cash, m.dated AS link_dated,
    m.walk AS link_walk, m.depth AS link_depth,
    CASE WHEN m.depth < e.depth AND m.parent IS NOT NULL THEN m.depth ELSE e.depth END AS lowest_depth,
    CASE WHEN m.depth < e.depth AND m.parent IS NOT NULL THEN m.parent ELSE e.nearer_parent END AS nearest_parent
FROM everyone e LEFT JOIN linked m ON e.seq = m.seq
