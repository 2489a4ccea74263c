"""Scrapy, writing each page's text and links as JSON Lines: `spider.py tuned|usual DELAY OUTPUT SEED...`.

It stays on the seeds' hosts, and opens no port.
"""

import logging
import sys
from urllib.parse import urljoin, urlsplit

from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.linkextractors import LinkExtractor

BOTH = {
    "ROBOTSTXT_OBEY": True,
    "FEED_EXPORT_ENCODING": "utf-8",
    "LOG_LEVEL": "INFO",
    "COOKIES_ENABLED": False,  # cookies would make it download the public suffix list
    "HTTPPROXY_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
}
POLITE = {
    "RANDOMIZE_DOWNLOAD_DELAY": False,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",  # or one host's URLs fill all its slots
}


class Usual(Spider):
    """As Scrapy's tutorial would have it."""

    name = "usual"
    links = LinkExtractor()

    async def start(self):
        for url in self.start_urls:
            yield Request(url)

    def parse(self, response):
        links = self.links.extract_links(response)
        yield {
            "url": response.url,
            "title": response.css("title::text").get(),
            "text": " ".join(response.css("body ::text").getall()),
            "links": [link.url for link in links],
        }
        yield from response.follow_all(links)


class Tuned(Spider):
    """Goes straight to lxml, resolves each distinct link once, and makes a request only for a URL that is new."""

    name = "tuned"
    custom_settings = {  # noqa: RUF012 - Scrapy's own convention
        "CONCURRENT_ITEMS": 1,
        "CONCURRENT_REQUESTS": 32,
        "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
        "REFERER_ENABLED": False,
        "METAREFRESH_ENABLED": False,
    }

    async def start(self):
        logging.getLogger("scrapy").setLevel(logging.INFO)  # LOG_LEVEL only drops the records after they are made
        self.seen = set(self.start_urls)
        for url in self.start_urls:
            yield Request(url, dont_filter=True)

    def parse(self, response):
        root, url = response.selector.root, response.url
        hrefs = dict.fromkeys(href.partition("#")[0] for href in root.xpath("//a/@href", smart_strings=False))
        links = [urljoin(url, href) for href in hrefs]
        text = root.xpath("string(/html/body)", smart_strings=False)
        yield {"url": url, "title": root.findtext("head/title"), "text": text, "links": links}
        site = urljoin(url, "/")
        for link in links:
            if link not in self.seen and link.startswith(site):
                self.seen.add(link)
                yield Request(link, dont_filter=True)


def main() -> None:
    style, delay, output, *seeds = sys.argv[1:]
    settings = BOTH | {"FEEDS": {output: {"format": "jsonlines"}}}
    if style == "tuned":
        settings["ASYNCIO_EVENT_LOOP"] = "uvloop.Loop"
    process = AsyncCrawlerProcess(settings | {"DOWNLOAD_DELAY": 0})
    if float(delay):
        process.settings.setdict(POLITE | {"DOWNLOAD_DELAY": float(delay)}, priority="cmdline")
    hosts = [urlsplit(seed).hostname for seed in seeds]
    process.crawl({"tuned": Tuned, "usual": Usual}[style], start_urls=seeds, allowed_domains=hosts)
    process.start()


if __name__ == "__main__":
    main()
