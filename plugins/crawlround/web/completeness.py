"""Tells a whole body from a cut one, where the server's stated length is wrong."""

import re
import zlib

from crawlround.web.messages import Response

_DECODED_LIMIT = 64 * 2**20
_ENDING = re.compile(rb"(</(html|urlset|sitemapindex|rss|feed)>\s*(<!--[^>]*-->\s*)*|%%EOF\s*)\Z", re.IGNORECASE)


def forgive_length(response: Response) -> None:
    """Accepts a body that ended before its stated length, if the body itself shows that it is whole."""
    framed = "content-length" in response.fields or "transfer-encoding" in response.fields
    if not (response.failure and framed and 200 <= response.status < 300 and response.body.size):
        return
    if _is_whole_gzip(response.body.read()) or _ENDING.search(response.decoded(_DECODED_LIMIT)[0][-1024:]):
        response.failure = None


def _is_whole_gzip(body: bytes) -> bool:
    stream = zlib.decompressobj(31)
    try:
        stream.decompress(body, _DECODED_LIMIT)
    except zlib.error:
        return False
    return stream.eof
