from dataclasses import replace

import pytest

from crawlround.orchestration.round_size import will_be_large
from crawlround.stages.request import SMALL_ROUND


@pytest.mark.parametrize(
    ("listed", "delay", "figures", "is_large"),
    [
        (SMALL_ROUND, 0, {"listed": 9000}, False),
        (SMALL_ROUND + 1, 0, {"listed": 1}, True),
        (SMALL_ROUND + 1, 0.001, {"listed": 1}, True),
        (SMALL_ROUND + 1, 1, {"listed": 9000, "postponed": 8000}, False),
        (SMALL_ROUND + 1, 1, {"listed": 9000, "postponed": 0}, True),
    ],
)
def test_a_long_list_is_a_large_round_unless_delays_cut_it_up(web, new_crawl, listed, delay, figures, is_large):
    site = web.site()
    site.page("/")
    crawl = new_crawl([site.url()]).run(1).configure(politeness={"delay": delay})
    assert will_be_large(listed, crawl.settings, crawl.store, replace(crawl.latest, figures=figures)) is is_large
