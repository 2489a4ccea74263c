from crawlround.config.model import Settings
from crawlround.parse.model import Capture
from crawlround.parse.reader import Reader
from crawlround.parse.steps import in_batches
from tests.support.web import html, prose


def job(result, pauses, weight=1):
    for _ in range(pauses):
        yield weight
    return result


def test_results_keep_their_order_however_many_steps_each_takes():
    batches = list(in_batches(job(number, pauses) for number, pauses in enumerate([3, 1, 2, 0, 0, 1])))
    assert batches == [[0, 1, 2, 3], [4], [5]]


def test_a_heavy_job_is_finished_before_another_starts():
    assert list(in_batches([job("a", 2), job("heavy", 2, 10**7), job("b", 2)])) == [["a", "heavy"], ["b"]]


def test_pages_read_together_give_what_each_gives_alone():
    bodies = [html(prose(f"page {number}"), [f"/to/{number}"]) for number in range(100)]
    bodies[7:10] = ["", "<div id=root></div><script src=app.js></script>", "<base href=/other/><a href=x>Link</a>"]
    captures = [
        Capture(f"https://site{number % 3}.test/{number}/", [("content-type", "text/html")], body.encode())
        for number, body in enumerate(bodies)
    ]
    reader = Reader(Settings(seeds=["https://site0.test/"]))
    together = [page for batch in in_batches(map(reader.read_in_steps, captures)) for page in batch]
    assert together == list(map(reader.read, captures))
    assert {page.verdict for page in together} == {"document", "unreadable", "shell"}
