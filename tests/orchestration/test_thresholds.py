import pytest

from crawlround.config.operation import Thresholds
from crawlround.orchestration.thresholds import breaches


@pytest.mark.parametrize(
    ("limits", "listed", "outcomes", "says"),
    [
        ({}, 3, {"failed": 3}, None),
        ({"max_failed_share": 0.5}, 4, {"ok": 1, "gone": 1, "failed": 1, "retry": 1}, None),
        ({"max_failed_share": 0.5}, 93, {"ok": 1, "failed": 1, "retry": 1, "deferred": 90}, "2 of 3 fetches failed"),
        ({"max_failed_share": 0}, 2, {"ok": 1, "retry": 1}, "1 of 2 fetches failed"),
        ({"max_failed_share": 0}, 1, {"blocked": 1}, None),
        ({"fail_if_empty": True}, 2, {"blocked": 1, "deferred": 1}, "None of the 2 URLs"),
        ({"fail_if_empty": True}, 1, {"unchanged": 1}, None),
        ({"fail_if_empty": True}, 0, {}, None),
    ],
)
def test_breaches(limits, listed, outcomes, says):
    found = breaches(Thresholds(**limits), {"listed": listed, "outcomes": outcomes, "reasons": [["HTTP 500", 1]]})
    if says:
        assert says in found[0]
        assert "HTTP 500 (1)" in found[-1]
    else:
        assert found == []
