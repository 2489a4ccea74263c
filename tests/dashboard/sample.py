"""A small crawl with something for every part of the dashboard."""

from html import escape

from tests.support.crawls import Crawl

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
