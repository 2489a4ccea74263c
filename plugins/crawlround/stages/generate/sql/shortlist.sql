(SELECT * FROM waiting WHERE NOT is_recrawl ORDER BY {order} LIMIT {length})
UNION ALL
(SELECT * FROM waiting WHERE is_recrawl ORDER BY {order} LIMIT {length})
