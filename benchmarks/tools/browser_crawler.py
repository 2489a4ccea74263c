"""`browser_crawler.py playwright|adaptive BROWSER OUT SEED...` crawls with Crawlee, and writes each page's text."""

import asyncio
import json
import os
import sys
from datetime import timedelta
from pathlib import Path
from typing import Any

from crawlee import ConcurrencySettings
from crawlee.crawlers import AdaptivePlaywrightCrawler, PlaywrightCrawler
from crawlee.storage_clients import MemoryStorageClient

# Left alone, Crawlee starts with one page at a time, and takes minutes to find its pace.
CONCURRENCY = ConcurrencySettings(min_concurrency=4, desired_concurrency=8, max_concurrency=16)


async def crawl(style: str, browser: str, out: Path, seeds: list[str]) -> None:
    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.77.*", "--disable-gpu"]
    launch = {"executable_path": browser, "args": flags, "chromium_sandbox": os.geteuid() != 0}
    browsing: dict[str, Any] = {"browser_launch_options": launch, "fingerprint_generator": None}
    common: dict[str, Any] = {"concurrency_settings": CONCURRENCY, "storage_client": MemoryStorageClient()}
    texts = {}

    async def in_a_browser(context: Any) -> None:
        texts[context.request.url] = await context.page.locator("main p").first.inner_text()
        await context.enqueue_links()

    async def either_way(context: Any) -> None:
        paragraph = await context.query_selector_one("main p", timeout=timedelta(seconds=30))
        texts[context.request.url] = paragraph.xpath("string()").get()
        await context.push_data({"text": texts[context.request.url]})  # by which it compares the two ways
        await context.enqueue_links()

    if style == "playwright":
        crawler: Any = PlaywrightCrawler(request_handler=in_a_browser, **browsing, **common)
    else:
        crawler = AdaptivePlaywrightCrawler.with_parsel_static_parser(
            playwright_crawler_specific_kwargs=browsing, **common
        )
        crawler.router.default_handler(either_way)
    await crawler.run(seeds)
    out.write_text("".join(json.dumps({"url": url, "text": text}) + "\n" for url, text in texts.items()))


if __name__ == "__main__":
    asyncio.run(crawl(sys.argv[1], sys.argv[2], Path(sys.argv[3]), sys.argv[4:]))
