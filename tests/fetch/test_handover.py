import threading

from crawlround.stages import leases
from crawlround.stages.fetch import task
from crawlround.stages.request import RoundRequest
from tests.support.crawls import Crawl


def test_a_slow_upload_by_a_superseded_attempt_does_not_count(web, tmp_path, monkeypatch):
    site = web.site()
    site.pages("/a", "/b")
    crawl = Crawl(tmp_path, web, [site.url("/a"), site.url("/b")])
    fetch_part, publish, calls = task.fetch_part, task._publish, []

    def noted(*arguments):
        calls.append(arguments)
        return fetch_part(*arguments)

    def overtaken(setup, lease, folder, segment):
        """The lease is held when the upload starts. Before it ends, a second attempt comes and goes."""
        monkeypatch.setattr(task, "_publish", publish)
        second = threading.Thread(target=fetch_part, args=calls[0])
        second.start()
        second.join()
        publish(setup, leases.Lease.take(lease.files, "work/as-it-was"), folder, segment)

    monkeypatch.setattr(leases, "HANDOVER", 0)
    monkeypatch.setattr("crawlround.stages.fetch.stage.fetch_part", noted)
    monkeypatch.setattr(task, "_publish", overtaken)
    crawl.carry_out(RoundRequest())
    assert site.asked == ["/a", "/b", "/a", "/b"]
    assert sorted(row["url"] for row in crawl.rows("documents")) == [site.url("/a"), site.url("/b")]
