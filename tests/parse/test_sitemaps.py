import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlround.config.model import Settings
from crawlround.parse import sitemaps
from crawlround.parse.model import Capture
from crawlround.parse.reader import Reader

SITE = "https://site.test"
A, B = f"{SITE}/a", f"{SITE}/b"
DAY = 1709596800.0  # 2024-03-05
PLAIN = f"<urlset><url><loc>{A}</loc></url><url><loc>{B}</loc></url></urlset>"


def read(body, kind="sitemap", content_type="text/html", headers=(), truncated=False, **options):
    body = body.encode() if isinstance(body, str) else body
    capture = Capture(f"{SITE}/map", [("content-type", content_type), *headers], body, truncated, kind)
    return Reader(Settings(seeds=[SITE], **options)).read(capture)


@pytest.mark.parametrize("kind", ["sitemap", "feed", "page"])
@pytest.mark.parametrize(
    "body",
    [
        PLAIN,
        f'\ufeff\n <?xml version="1.0"?><?xml-stylesheet href="s.xsl"?><!-- <html> -->{PLAIN}<!-- cached',
        f'<br /><b>Warning</b>: oops<br />\n<?xml version="1.0"?>{PLAIN}',
        f'<?xml version="1.0" encoding="UTF-16"?>{PLAIN}',
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-be"),
        gzip.compress(gzip.compress(PLAIN.encode(), mtime=0), mtime=0),  # its bytes name the test
        PLAIN.replace("</", "{").replace("<", "<sm:").replace("{", "</sm:"),
        PLAIN.replace("</url>", ""),
        PLAIN.replace("<loc>", "<LOC>\n <![CDATA[").replace("</loc>", "]]>\n</LOC>"),
        PLAIN.replace(SITE, ""),
        PLAIN.replace("https://", ""),
        PLAIN.replace("<url>", "<url><image:image><image:loc>/i.png</image:loc></image:image>"),
        PLAIN.replace("<url>", "<url><video xmlns='v'><loc>/v.mp4</loc></video><xhtml:link href='/de'/>"),
        PLAIN.replace("<url>", "<!-- <url><loc>/old</loc></url> --><url><loc/></url><url>"),
        PLAIN.replace("</urlset>", f"<url><loc>mailto:a@b</loc></url><url><loc>{A}</loc></url><url><loc>{SITE}/cu"),
    ],
    ids=lambda value: ascii(value)[:50],
)
def test_sitemaps_as_sites_write_them(body, kind):
    parsed = read(body, kind)
    assert (parsed.verdict, parsed.links, parsed.anchors, parsed.link_dates) == (
        "sitemap",
        [A, B],
        ["", ""],
        [None, None],
    )


@pytest.mark.parametrize("written", ["&", "&amp;", "&#38;", "&#x26;", "<![CDATA[&]]>"])
def test_ampersands(written):
    assert read(f"<urlset><url><loc>{A}?x=1{written}copy=2</loc></url></urlset>").links == [f"{A}?x=1&copy=2"]


def test_the_declared_encoding_beats_a_servers_default():
    body = f'<?xml version="1.0" encoding="ISO-8859-1"?><urlset><url><loc>{SITE}/é</loc></url></urlset>'
    assert read(body.encode("latin-1"), content_type="text/xml; charset=utf-8").links == [f"{SITE}/%C3%A9"]


def test_entities_are_not_expanded():
    parsed = read(f'<!DOCTYPE urlset [<!ENTITY e "expanded">]><urlset><url><loc>{A}&e;</loc></url></urlset>')
    assert parsed.links == [f"{A}&e;"]


def test_dates():
    parsed = read(
        f"<urlset><url><lastmod>2024-03-05</lastmod><loc>{A}</loc>"
        "<video:video><video:publication_date>2025-01-01</video:publication_date></video:video></url>"
        f"<url><loc>{B}</loc><n:news><n:publication_date>2024-03-05T00:01Z</n:publication_date></n:news></url>"
        f"<url><loc>/c</loc><lastmod>never</lastmod></url><url><loc>{A}</loc></url></urlset>"
    )
    assert parsed.link_dates == [DAY, DAY + 60, None]


@pytest.mark.parametrize("entry", ["sitemap", "url"])
def test_an_index_gives_sources(entry):
    rows = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in (A, f"{SITE}/map", B, A))
    parsed = read(f"<sitemapindex>{rows}</sitemapindex>")
    assert (parsed.verdict, parsed.links, parsed.sources) == ("sitemap", [], [(A, "sitemap"), (B, "sitemap")])


def test_text_sitemap():
    text = f"\ufeff{A} \r\n# note\r\r{B}"
    assert read(text).links == read(text.encode("utf-16-le"), content_type="text/plain").links == [A, B]
    assert read(text, truncated=True).links == [A]


@pytest.mark.parametrize("kind", ["feed", "page"])
@pytest.mark.parametrize(
    "body",
    [
        f"""<rss version="2.0"><channel><link>{SITE}</link><image><url>/logo</url><link>/</link></image>
        <item><description><![CDATA[<link>/no</link></item>]]></description><atom:link rel="self" href="/no"/>
          <link>{A}</link><guid>{SITE}/?p=1</guid><pubDate>Tue, 05 Mar 2024 00:00:00 GMT</pubDate></item>
        <item><link/><media:content url="/no.mp3"/><guid>{B}</guid></item>
        <item><guid isPermaLink="false">{SITE}/no</guid></item></channel></rss>""",
        f"""<rdf:RDF xmlns="http://purl.org/rss/1.0/"><channel rdf:about="{SITE}/"><link>{SITE}</link></channel>
        <item rdf:about="{SITE}/no"><link>{A}</link><dc:date>2024-03-05</dc:date></item>
        <item rdf:about="{B}"/></rdf:RDF>""",
        f"""<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/x/y/"><link href="/no"/><updated>2025-01-01</updated>
        <entry><source><link href="/no"/></source><link rel="edit" href="/no"/><link href='../../a'/>
          <published>2020-01-01T00:00:00Z</published><updated>2024-03-05T00:00:00Z</updated></entry>
        <entry xml:base="{SITE}/"><id>urn:x</id>
          <link rel="alternate" type="text/html" href="b"></link></entry></feed>""",
    ],
    ids=["rss2", "rss1", "atom"],
)
def test_feeds(body, kind):
    parsed = read(body, kind)
    assert (parsed.verdict, parsed.links, parsed.link_dates) == ("feed", [A, B], [DAY, None])


def test_a_sitemap_inside_a_page_template():
    assert read(f"<!DOCTYPE html><html><body>{PLAIN}</body></html>").links == [A, B]


def test_an_html_site_map_gives_its_followable_links():
    page = '<html><meta name=robots content=noindex><a href="/a">A</a><a rel=nofollow href="/b">B</a>'
    parsed = read(page)
    assert (parsed.verdict, parsed.links, parsed.link_dates, parsed.blocks) == ("sitemap", [A], [None], [])
    assert read(page, headers=[("x-robots-tag", "nofollow")]).links == []


def test_a_sitemap_marked_noindex_is_still_read():
    parsed = read(PLAIN, headers=[("x-robots-tag", "noindex, nofollow")])
    assert (parsed.verdict, parsed.links, parsed.nofollow) == ("sitemap", [A, B], [])


@pytest.mark.parametrize("body", [b"", b"Not found", b"%PDF-1.4\n", b"<error>no</error>"])
def test_anything_else_is_unreadable(body):
    parsed = read(body, content_type="text/plain")
    assert parsed.verdict == "unreadable" and "not a sitemap" in parsed.reason


def test_a_packed_sitemap_may_outgrow_the_page_limit():
    body = gzip.compress(PLAIN.replace("</url>", "</url>" + " " * 200_000).encode(), mtime=0)
    parsed = read(body, fetch={"max_size": 100_000})
    assert (parsed.links, parsed.reason) == ([A, B], None)


@pytest.mark.parametrize(("limit", "value"), [("MAX_ENTRIES", 1), ("MAX_TAGS", 6)])
def test_limits(monkeypatch, limit, value):
    monkeypatch.setattr(sitemaps, limit, value)
    parsed = read(PLAIN)
    assert parsed.links == [A] and parsed.reason.startswith(f"cut at {value} ")


PIECES = [
    *"<>&/\"' ",
    "<url>",
    "</url>",
    "<loc>",
    "</loc>",
    "<item>",
    "<link href=",
    "<![CDATA[",
    "&#xd800;",
    A,
    "<!--",
]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES)))
def test_any_soup_of_tags_is_read(pieces):
    parsed = sitemaps.read_listing("<urlset>" + "".join(pieces), SITE + "/")
    assert len(set(parsed.links)) == len(parsed.anchors) == len(parsed.link_dates)
