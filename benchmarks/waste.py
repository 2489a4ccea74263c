"""Pages found and requests made on a real MediaWiki, WordPress and cgit, with no rules written."""

from benchmarks.support import applications, report
from benchmarks.support.crawls import Crawl
from benchmarks.support.places import workspace
from benchmarks.support.web import Web

SITES = {
    "mediawiki": (applications.mediawiki, 26),
    "wordpress": (applications.wordpress, 27),
    "cgit": (applications.cgit, 12),
}
FOR_EACH_PAGE, ALLOWANCE = 3, 150


def found(crawl: Crawl, pages: dict[str, str]) -> list[str]:
    live = {
        row["hash"]: row["version"]
        for row in crawl.table("state", "hash", "version", "kept").to_pylist()
        if row["kept"]
    }
    documents = crawl.table("documents", "hash", "version", "text").to_pylist()
    texts = [" ".join(row["text"].split()) for row in documents if live.get(row["hash"]) == row["version"]]
    return [name for name, words in pages.items() if any(words in text for text in texts)]


def main() -> None:
    parser = report.options(f"{__doc__} Needs Debian's {applications.PACKAGES}.", list(SITES))
    parser.add_argument("--scale", type=int, default=1, help="multiplies the articles, posts and commits")
    parser.add_argument("--no-learning", action="store_true", help="with `traps.learn: false`, to compare")
    args = parser.parse_args()
    report.heading("Requests for each real page")
    columns, results = {}, {}
    with workspace("waste", args.keep) as folder, Web(0) as web:
        for name in args.only:
            start, size = SITES[name]
            (folder / name).mkdir()
            # cgit says nofollow on every page.
            settings: dict = {"sites": {applications.HOST: {"scope": {"nofollow": "ignore"}}}} if name == "cgit" else {}
            settings |= {"traps": {"learn": False}} if args.no_learning else {}
            with start(folder / name, size * args.scale) as site:
                crawl = Crawl(folder / name / "crawl", [site.url], web.dns.address, **settings)
                crawl.run()
                results[name] = len(site.pages), len(found(crawl, site.pages)), site.requests()
            figures = (
                *results[name],
                crawl.table("state", "kept")["kept"].to_pylist().count(True),
                len(crawl.rounds()),
            )
            labels = ("Real pages", "Found", "Requests", "Documents kept", "Rounds")
            columns[name] = {label: f"{figure:,}" for label, figure in zip(labels, figures, strict=True)}
    report.table(columns)
    for name, (real, got, requests) in results.items():
        most = FOR_EACH_PAGE * real + ALLOWANCE
        report.target(
            f"{name}: all {real} pages in {most} requests", f"{got} in {requests}", got == real and requests <= most
        )


if __name__ == "__main__":
    main()
