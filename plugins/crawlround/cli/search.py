"""`search`."""

import json
from argparse import Namespace
from dataclasses import asdict

from crawlround import api
from crawlround.cli.sync import telling
from crawlround.cli.terminal import show, tell


def search(arguments: Namespace) -> None:
    with telling("crawlround.reports.retrieval"):
        crawl = api.open(arguments.crawl)
        hits = crawl.search(" ".join(arguments.words), arguments.limit, site=arguments.site)
    if not hits:
        tell("No kept page has these words." if crawl.status()["documents"] else "The corpus has no pages yet.")
    for hit in hits:
        if arguments.json:
            show(json.dumps(asdict(hit)))
        else:
            title = hit.title or "(no title)"
            path = " > ".join([title, *(heading for heading in hit.headings if heading not in title)])
            show(f"{' '.join(path.split())}\n  {hit.link}\n  {hit.snippet}\n")
