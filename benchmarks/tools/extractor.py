"""`extractor.py NAME` reads a JSON list of pages, and writes their main texts and the CPU seconds that they took."""

import json
import sys
import time

import trafilatura
from resiliparse.extract.html2text import extract_plain_text

EXTRACTORS = {
    "trafilatura": lambda html: trafilatura.extract(html, include_comments=False) or "",
    "resiliparse": lambda html: extract_plain_text(html, main_content=True, alt_texts=False, list_bullets=False),
}

if __name__ == "__main__":
    pages, began = json.load(sys.stdin), time.process_time()
    texts = [EXTRACTORS[sys.argv[1]](page.encode(errors="replace").decode()) for page in pages]
    json.dump([texts, time.process_time() - began], sys.stdout)
