"""Adds a page's links to routes, which the reader takes for links to the document that holds them."""

from crawlround.parse.html.limits import parse, within_limits
from crawlround.parse.model import ParsedPage
from crawlround.web.routes import route_of, without_route
from crawlround.web.urls import MAX_LENGTH, normalise

_MOST = 10_000
_LONGEST_ANCHOR = 300


def add_routes(parsed: ParsedPage, html: str, url: str, is_rendered: bool) -> None:
    """In a page that needed no browser, a route into the page itself is only an anchor."""
    document = without_route(url)
    if parsed.canonical == document != url:  # every route has the head of the one document
        parsed.canonical = None
    if parsed.verdict == "redirect" or not ("#/" in html or "#!/" in html):
        return
    tree = parse(within_limits(html.encode(errors="replace"))[0])
    declared = tree.css_first("base[href]")
    base = (declared and normalise(declared.attrs.sget("href"), document)) or document
    known, barred = set(parsed.links), {parsed.links[index] for index in parsed.nofollow}
    for node in tree.css('a[href*="#/"], a[href*="#!/"]')[:_MOST]:
        href = node.attrs.sget("href")
        target, route = normalise(href, base), route_of(href)
        if not (target and route) or (target == document and not is_rendered):
            continue
        if (link := target + route) not in known and len(link) <= MAX_LENGTH:
            known.add(link)
            if target in barred or "nofollow" in node.attrs.sget("rel").lower():
                parsed.nofollow.append(len(parsed.links))
            parsed.links.append(link)
            parsed.anchors.append(" ".join(node.text().split())[:_LONGEST_ANCHOR])
