"""A small crawl with something for every part of the dashboard."""

from html import escape

from tests.support.crawls import Crawl
from tests.support.upkeep import ALWAYS_DUE
from tests.support.web import prose

MARKUP = '<img src=x onerror="top.marked=1"><script>top.marked=1</script> & <b>bold</b>'
QUOTED_PATH = "/it's?a=1&b={{7*7}}"


def crawl_sample(folder, web):
    site, slow, down = web.site(), web.site(), web.site()
    site.robots("User-agent: *\nDisallow: /private")
    site.page("/", ["/section", "/private", "/lost", "/broken", "/moved", "/loop" * 12], title="Home")
    site.page("/section", ["/", "/marked", "/copy1", "/copy2", escape(QUOTED_PATH), "http://elsewhere.test/"])
    site.page("/marked", ["/"], title=escape(MARKUP))
    site.page(QUOTED_PATH, ["/"])
    for path in ("/copy1", "/copy2"):
        site.page(path, ["/"], title=escape(MARKUP), text=site.text("/marked"))
    site.serve("/broken", "No.", 403)
    site.redirect("/moved", "/section")
    slow.robots("User-agent: *\nCrawl-delay: 0.2")
    slow.page("/")
    down.serve("/robots.txt", "Later.", 503, {"Retry-After": "3600"})
    crawl = Crawl(folder, web, [site.url(), slow.url(), down.url()], name="sample", schedule=None).run(3)
    crawl.site, crawl.slow, crawl.down = site, slow, down
    return crawl


def product(name, price, more=""):
    text = f"<p>{prose(name, 60)}</p><p>The price is <span class=price>{price}</span> a coil.</p><p>{escape(more)}</p>"
    return f"<html lang=en><title>{escape(name)}</title><main><h1>{escape(name)}</h1>{text}</main>"


def crawl_shop(folder, web):
    """Two commits. The second changes a price, and removes a page."""
    site, names = web.site(), {"/rope": "Rope", "/net": "Net", "/anchor": "Anchor", "/marked": MARKUP}
    for path, name in names.items():
        site.serve(path, product(name, 10, name))
    settings = {"fields": {"price": ".price", "size": ".size"}, "name": "shop", "schedule": None, "recrawl": ALWAYS_DUE}
    settings["records"] = {"offers": {"each": "main", "fields": {"name": "h1"}}}
    crawl = Crawl(folder, web, [site.url(path) for path in names], **settings).run(1)
    site.serve("/rope", product("Rope", 99, "Rope"))
    site.serve("/anchor", status=404)
    crawl.site = site
    return crawl.run(1)
