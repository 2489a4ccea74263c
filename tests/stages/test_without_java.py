from tests.support import documents, pdfs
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


def test_a_scan_waits_for_the_ocr_engine(web, new_crawl, monkeypatch, tmp_path):
    site = web.site()
    notice = "The towpath is closed until the wall has been repaired."
    site.serve("/scan.pdf", pdfs.scan(pdfs.text(notice, size=14)), headers={"Content-Type": "application/pdf"})
    crawl = new_crawl([url := site.url("/scan.pdf")])
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        (warning,) = crawl.run().commits[-1].figures["warnings"]
        assert "tesseract-ocr" in warning
        assert (crawl.urls[url]["status"], crawl.urls[url]["cause"]) == ("queued", "no_ocr")
    assert crawl.run().documents[url]["text"] == notice
