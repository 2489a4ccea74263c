"""A sink and embedding functions as a user would write them, and a site whose sections can be edited."""

import hashlib
import json
import os
import signal
import sqlite3

import crawlround
from tests.support.web import prose

AT_ONCE = {"after": 0, "min": 0, "seeds_after": 0, "adaptive": False}
embedded: list[str] = []  # every text that `embed` has been given in this process


class SqliteSink(crawlround.Sink):
    def __init__(self, settings, connection):
        super().__init__(settings, connection)
        self.db = sqlite3.connect(settings.options["path"], isolation_level=None, check_same_thread=False)
        self.db.execute("CREATE TABLE IF NOT EXISTS pages (id PRIMARY KEY, url, row)")
        self.db.execute("CREATE TABLE IF NOT EXISTS cursor (id PRIMARY KEY, text)")

    def count(self):
        return self.db.execute("SELECT count(*) FROM pages").fetchone()[0]

    def read(self, urls):
        query = "SELECT row FROM pages WHERE url IN (SELECT value FROM json_each(?))"
        return [json.loads(row) for (row,) in self.db.execute(query, [json.dumps(urls)])]

    def write(self, rows, removed):
        self.db.executemany("DELETE FROM pages WHERE id = ?", [[key] for key in removed])
        values = [(row["id"], row["url"], json.dumps(row, default=str)) for row in rows]
        self.db.executemany("REPLACE INTO pages VALUES (?, ?, ?)", values)

    def drop(self):
        self.db.execute("DELETE FROM pages")

    def read_cursor(self):
        return self.db.execute("SELECT max(text) FROM cursor").fetchone()[0]

    def write_cursor(self, cursor):
        self.db.execute("REPLACE INTO cursor VALUES (1, ?)", [cursor])

    def close(self):
        self.db.close()


def vector_of(text, size=4):
    return [byte / 256 for byte in hashlib.sha256(text.encode()).digest()[:size]]


def embed(texts):
    embedded.extend(texts)
    if len(embedded) > int(os.environ.get("KILL_AFTER_TEXTS", 2**31)):
        os.kill(os.getpid(), signal.SIGKILL)
    return [vector_of(text) for text in texts]


def embed_longer(texts):
    return (vector_of(text, 6) for text in texts)


def manual(path, versions=(0, 0, 0), head="", words=40):
    """A page with one section for each version number."""
    sections = "".join(
        f'<h2 id="s{n}">Section {n}</h2><p>{prose((path, n, version), words)}</p>' for n, version in enumerate(versions)
    )
    return f"<!doctype html><title>Page {path}</title>{head}<body><main><h1>Page {path}</h1>{sections}</main>"


def comparable(rows):
    """Rows in order, less what differs at every visit, and with the vectors checked."""
    assert all(row["embedding"] == vector_of(row["text"], len(row["embedding"])) for row in rows if "embedding" in row)
    left_out = ("round", "fetched_at", "rank", "warc", "warc_offset", "warc_length", "embedding")
    kept = [{k: v for k, v in row.items() if k not in left_out and (k != "id" or "link" in row)} for row in rows]
    return sorted(kept, key=lambda row: (row["url"], row.get("position")))


def table_rows(crawl, name, **options):
    """What a sink of this table should hold."""
    rows = crawlround.open(crawl.file).table(name, **options).read_all().to_pylist()
    for row in rows:
        row |= {key: json.loads(row[key]) for key in ("metadata", "fields", "structured", "records") if key in row}
    return comparable(rows)
