"""Pages a second beside Crawlee: where every site needs a browser, and where one in ten does."""

import json
from pathlib import Path

from benchmarks.support import report, toolbox
from benchmarks.support.corpus import write_page
from benchmarks.support.crawls import Crawl, address
from benchmarks.support.nginx import nginx
from benchmarks.support.places import workspace
from benchmarks.support.web import Web
from crawlround.render.program import find_browser
from tests.support.web import prose

HOSTS = 10
# How many of the hosts are applications, pages for each host, the peer, and the least that our lead should be.
WEBS = {"all": (HOSTS, 20, "playwright", 1), "mixed": (1, 100, "adaptive", 2)}
_SHELL = '<!DOCTYPE html><title>An application</title><body><div id="root"></div><script src="/app.js"></script>'
_SCRIPT = "fetch('/api' + location.pathname + '.json').then(r => r.json()).then(page => root.innerHTML = page.html)"


def write_host(folder: Path, pages: int, is_application: bool) -> dict[str, str]:
    """Returns the text at each path."""
    texts = {path: prose(f"{folder.name} {path}", 400) for path in ["/", *(f"/page{n}" for n in range(1, pages))]}
    write_page(folder, "/app.js", _SCRIPT.encode())
    for path, text in texts.items():
        links = "".join(f'<a href="{other}">More</a> ' for other in (texts if path == "/" else ["/"]))
        content = f"<main><p>{text}</p></main><nav>{links}</nav>"
        write_page(folder, path, (_SHELL if is_application else f"<!DOCTYPE html><body>{content}").encode())
        write_page(folder, f"/api{path}.json", json.dumps({"html": content}).encode())
    return texts


def compare(name: str, folder: Path, dns: str) -> None:
    applications, pages, peer, lead = WEBS[name]
    hosts = [address(number) for number in range(HOSTS)]
    texts = {host: write_host(folder / "web" / host, pages, n < applications) for n, host in enumerate(hosts)}
    with nginx(folder, folder / "web", hosts) as server:
        wanted = {f"http://{host}:{server.port}{path}": text for host in hosts for path, text in texts[host].items()}
        seeds = [f"http://{host}:{server.port}/" for host in hosts]
        crawl = Crawl(folder / "ours", seeds, dns, render={"when": "auto"})
        ours = crawl.run()
        theirs, written = toolbox.crawlee(peer, str(find_browser(None)), seeds, folder / "theirs")
    for crawler, rows in {"crawlround": crawl.table("documents", "url", "text").to_pylist(), peer: written}.items():
        report.require_pages(crawler, [row["url"] for row in rows if row["text"] == wanted[row["url"]]], wanted)
    print(f"\n{applications} of {HOSTS} hosts need a browser. Both got the text of all {len(wanted):,} pages.")
    report.table(
        {
            crawler: {
                "Pages a second": f"{len(wanted) / cost.wall:.1f}",
                "CPU a page, ms": f"{1000 * cost.cpu / len(wanted):.0f}",
            }
            for crawler, cost in {"crawlround": ours, f"Crawlee, {peer}": theirs}.items()
        }
    )
    ratio = theirs.wall / ours.wall
    report.target(f"at least {lead} times Crawlee's {peer} crawler", f"{ratio:.2f} times", ratio >= lead)


def main() -> None:
    args = report.options(__doc__, list(WEBS)).parse_args()
    report.heading("Rendering")
    with workspace("rendering", args.keep) as folder, Web(0) as web:
        for name in args.only:
            compare(name, folder / name, web.dns.address)


if __name__ == "__main__":
    main()
