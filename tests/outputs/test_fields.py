import json

import pytest

import crawlround
from crawlround.config.fields import FieldRule, Selectors
from crawlround.config.model import Content
from crawlround.parse.html.page import read_html
from tests.support.engines import BOTH_ENGINES
from tests.support.pages import SITE, URL
from tests.support.sinks import AT_ONCE
from tests.support.web import prose


def read(html, **fields):
    rules = {name: FieldRule(select=selector) for name, selector in fields.items()}
    return read_html(html, URL, Content(), "MyBot", fields=Selectors(rules, {}))


def linked(source):
    return f'<script type="application/ld+json">{source}</script>'


def product(price, head="", sku=None, kind="price"):
    head += linked(json.dumps({"@type": "Product", "sku": sku})) if sku else ""
    return f'<title>Glove</title>{head}<nav><b class="{kind}">{price}</b></nav><main><p>{prose("glove", 200)}</main>'


def test_a_field_is_the_text_or_attribute_of_the_first_match_anywhere():
    html = (
        "<title>Shop</title><footer hidden><p class=price> 9<sup>.50</sup>&nbsp;€<script>x()</script></p></footer>"
        '<p class=price>1</p><ul><li>red<li>light<br>blue</ul><img src="/a.jpg" data-Id=7 ismap><i></i>'
        '<script id=data>{"a": 1}</script>'
    )
    selectors = {
        ".price": "9.50 €",
        "title::text": "Shop",
        "ul": "red light blue",
        "img::attr(src)": "/a.jpg",
        "img::attr('data-Id')": "7",
        "img::attr(ismap)": "",
        "img::attr(alt)": None,
        "i": "",
        "#data": '{"a": 1}',
        ".none": None,
    }
    assert read(html, **{selector: selector for selector in selectors}).fields == selectors


@pytest.mark.parametrize(
    ("source", "items"),
    [
        ('[{"a": 1}, 5, {"b": 2}]', [{"a": 1}, {"b": 2}]),
        ('{"@context": "c", "@graph": [{"a": 1}]}', [{"@context": "c", "a": 1}]),
        ('//<![CDATA[\n{"a": "two\nlines"};\n//]]>', [{"a": "two\nlines"}]),
        ('<!-- {"a": 1} {"b": [",]", 2,],} -->', [{"a": 1}, {"b": [",]", 2]}]),
        (r'{"a": NaN, "b": 1e999, "c": "\u0000\ud800"}', [{"a": None, "b": None, "c": "\ufffd\ufffd"}]),
        ('{"a": ', []),
        pytest.param("[" * 100_000, [], id="deep"),
        ("", []),
    ],
)
def test_json_ld_as_sites_write_it(source, items):
    assert read(linked(source) + linked('{"z": 0}') + "<p>Text").structured == [*items, {"z": 0}]


def test_microdata_has_the_shape_of_json_ld():
    html = """<div itemScope itemtype="http://schema.org/Product" itemref="far"><h1 itemprop=name>Glove</h1>
        <img itemprop=image src=/1.jpg><img itemprop=image src=/2.jpg>
        <p itemprop=offers itemscope itemtype=https://schema.org/Offer><b itemprop=price content=9.5>9,50</b>
        <link itemprop=availability href=https://schema.org/InStock><time itemprop="a b" datetime=2026>now</time></p>
        </div><p id=far><i itemprop=sku>G1</i></p><p itemprop=stray>x</p>
        <p itemscope itemref=loop></p><p id=loop itemprop=self itemscope itemref=loop></p>"""
    glove, looping = read(html).structured
    offer = {"@type": "Offer", "price": "9.5", "availability": "https://schema.org/InStock", "a": "2026", "b": "2026"}
    assert glove == {
        "@context": "https://schema.org",
        "@type": "Product",
        "name": "Glove",
        "image": [f"{SITE}/1.jpg", f"{SITE}/2.jpg"],
        "offers": offer,
        "sku": "G1",
    }
    assert looping == {"self": {"self": {}}}


def test_variants_are_kept_and_their_copies_are_not(web, new_crawl):
    site = web.site()
    canonical = '<link rel=canonical href="/s">'
    pages = {
        "/s": product(10, sku="S"),
        "/m": product(10, canonical, sku="M"),
        "/dear": product(12, canonical, sku="S"),
        "/m-again": product(10, linked('{"@type": "WebPage", "url": "/m-again"}'), sku="M"),
        "/s-nearly": product(10, sku="S").replace("</main>", " 2026</main>"),
    }
    for path, html in pages.items():
        site.serve(path, html)
    crawl = new_crawl([site.url(path) for path in pages], fields={"price": ".price"}).run(1)
    originals = [crawl.urls[site.url(path)]["duplicate_of"] for path in pages]
    assert originals == [None, None, None, site.url("/m"), None]


@pytest.mark.parametrize("engine", BOTH_ENGINES)
def test_a_changed_field_is_a_change_and_a_lost_one_a_warning(web, new_crawl, engine):
    site, paths = web.site(), ["/1", "/2", "/3", "/4"]

    def crawl_with(prices, kinds):
        for path, price, kind in zip(paths, prices, kinds, strict=True):
            site.serve(path, product(price, sku=path, kind=kind))
        since = crawl.latest.number
        (commit,) = crawl.run(1).commits
        rows = sorted(crawlround.open(crawl.file).changes(since), key=lambda row: row["url"])
        return [row["fields"] for row in rows], commit.figures["warnings"]

    own = {site.host: {"fields": {"price": ".price"}}}
    crawl = new_crawl(list(map(site.url, paths)), recrawl=AT_ONCE, fields={"price": "p", "name": "title"}, sites=own)
    crawl_with([10] * 4, ["price"] * 4)
    changed = [{"price": "99", "name": "Glove"}, {"price": None, "name": "Glove"}]
    assert crawl_with([99, 10, 10, 10], ["price"] * 3 + ["sold-out"]) == (changed, [])
    crawl.configure(engine=engine)
    _, (warning,) = crawl_with([99, 10, 10, 10], ["cost"] * 4)
    assert f"'.price' of the field price no longer matches on {site.host}: it was lost on 3 of 3" in warning
