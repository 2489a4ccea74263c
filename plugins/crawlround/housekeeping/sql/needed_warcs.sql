-- `state.round` is the round of the response that a page's version came from, however many 304s have followed it.
SELECT warc FROM (
    SELECT explode(array(o.warc, o.rendered_warc)) AS warc
    FROM outcomes{suffix} o JOIN state{suffix} s ON o.hash = s.hash
    WHERE (o.round = s.round OR o.round = s.held_round) AND o.result IN ('ok', 'redirect') AND {keep_current}
) w WHERE warc IS NOT NULL
