"""`python -m crawlround.parse.tika_jar` gets Tika's jar before a crawl needs it, and prints its path."""

import sys

from crawlround.errors import CrawlError
from crawlround.parse.tika.jar import obtain_jar

if __name__ == "__main__":
    try:
        print(obtain_jar())
    except CrawlError as failure:
        sys.exit(str(failure))
