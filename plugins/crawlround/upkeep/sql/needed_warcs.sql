-- `state.round` is the round of the response that a page's version came from, however many 304s have followed it.
SELECT o.warc FROM outcomes{suffix} o JOIN state{suffix} s ON o.hash = s.hash AND o.round = s.round
WHERE o.result IN ('ok', 'redirect') AND o.warc IS NOT NULL AND {keep_current}
