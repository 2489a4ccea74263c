from tests.support import documents
from tests.support.web import prose


def test_documents_wait_for_java_and_the_rest_goes_on(web, new_crawl, monkeypatch, tmp_path):
    site = web.site()
    site.page("/", ["/notes.txt", "/rules.pdf", "/report.rtf"])
    site.serve("/notes.txt", prose("notes", 40).encode(), headers={"Content-Type": "text/plain"})
    site.serve("/report.rtf", documents.rtf(prose("report", 10)), headers={"Content-Type": "application/rtf"})
    site.serve("/rules.pdf", documents.pdf(prose("rules", 10)), headers={"Content-Type": "application/pdf"})
    crawl = new_crawl([site.url()])
    with monkeypatch.context() as patch:
        patch.setenv("JAVA_HOME", str(tmp_path))
        (warning,) = crawl.run().commits[-1].figures["warnings"]
        assert "Install Java" in warning
        assert set(crawl.documents) == {site.url(), site.url("/notes.txt"), site.url("/rules.pdf")}
        waiting = crawl.run().urls[site.url("/report.rtf")]
        assert (waiting["status"], waiting["cause"], site.asked.count("/report.rtf")) == ("queued", "no_tika", 1)
    assert site.url("/report.rtf") in crawl.run().documents
