import itertools
import random
import re

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from crawlround.web.forms import HARD_TO_GUESS, Form

PARTS = (
    ("http://", "https://"),
    ("", "www.", "www.www."),
    ("a.test", "a.test:81"),
    ("", "/b", "/b/", "/index.html", "/www.b", "/b&c"),
    ("/", "", "/index.html", "/default.aspx", "/index.x", "/index.php/"),
    ("", "?", "?x", "?x=1&y=2", "?y=2&x=1", "?x&", "?next=/index.html", "??", "?&"),
    ("", "#/route", "#/route?x&y", "#!/index.html"),
)
URLS = ["".join(parts) for parts in itertools.product(*PARTS)]


def test_every_url_is_guessed_from_its_form_or_is_left_to_the_index():
    is_indexed = pc.match_substring_regex(pa.array(URLS), HARD_TO_GUESS).to_pylist()
    assert [url for url, indexed in zip(URLS, is_indexed, strict=True) if not indexed].count("http://a.test/b/?x") > 0
    assert [
        url for url, indexed in zip(URLS, is_indexed, strict=True) if not (indexed or url in Form.of(url).guesses())
    ] == []


@pytest.mark.parametrize("seed", range(3))
def test_urls_of_one_form_share_its_id_and_match_its_pattern(seed):
    forms = {url: Form.of(url) for url in URLS}
    assert re.search(Form.of("http://[::1]/").pattern, "http://[::1]/?&")
    for form in random.Random(seed).sample(sorted(set(forms.values())), 10):
        alike = {url for url in URLS if forms[url] == form}
        assert alike == {url for url in URLS if forms[url].id == form.id}
        assert all(re.search(form.pattern, url) for url in alike)
