SELECT * FROM (SELECT count(*) AS pages, count_if(is_example) AS examples FROM live_meanings) counted
CROSS JOIN (SELECT count(*) AS examples_waiting FROM {state} WHERE {is_example} AND status = 'queued') waiting
