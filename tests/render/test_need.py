import gzip
import time

import pytest

from crawlround.config.model import Settings
from crawlround.render.need import Need, may_be_shell
from crawlround.web.messages import Body, Request, Response
from crawlround.web.routes import route_of
from tests.support.apps import shell
from tests.support.web import html, prose

MENU = "<nav>" + "".join(f'<li><a href="/{n}">Item {n}</a></li>' for n in range(400)) + "</nav>"
STATE = '<script type="application/json">["' + "A long string of data. " * 500 + '"]</script>'
COUNTER = '<script src="/counter.js"></script>'


def needs(tmp_path, body, headers=(("Content-Type", "text/html"),), url="http://a.test/", **settings):
    response = Response(Request(url, 2**20, 0), time.time(), Body(2**20, tmp_path), status=200)
    response.set_headers(list(headers))
    response.body.write(body if isinstance(body, bytes) else body.encode())
    return Need(Settings.model_validate({"seeds": [url], "render": {"when": "auto"}} | settings))(url, response)


@pytest.mark.parametrize(
    "page",
    [
        shell(),
        shell(markup=MENU),
        shell(markup=STATE),
        shell().upper(),
        f"<body>{MENU}<app-root></app-root>{COUNTER}",
        f"<body>{MENU}<main><div class=spinner>Loading…</div></main>{COUNTER}",
        f"<body><noscript>You need to enable JavaScript to run this app.</noscript><div id=root></div>{COUNTER}",
        f"<body>{MENU}<h1>Manual</h1><div id=content></div>{COUNTER}",
        f"<body><div id=app>{{{{ message }}}}</div>{COUNTER}",
        f"<body><div class=cookie-banner><p>We use cookies. {prose(1, 400)}<button>OK</button></div>{shell()}",
        f"<body><my-app></my-app><img src=/pixel.gif>{COUNTER}",
    ],
    ids=range(11),
)
def test_a_shell_is_rendered(tmp_path, page):
    assert needs(tmp_path, page)
    assert needs(tmp_path, gzip.compress(page.encode()), [("Content-Encoding", "gzip")])


def test_a_page_with_content_is_not_and_a_long_one_is_not_even_parsed(tmp_path):
    assert not needs(tmp_path, html(prose(1, 40), head=COUNTER))
    assert not needs(tmp_path, '<body><div id="root"></div>')
    assert not needs(tmp_path, f"<body><h1>A boat</h1><div id=content><img src=boat.jpg></div>{COUNTER}")
    assert not may_be_shell(html(prose(1, 600), head=COUNTER).encode())
    assert not may_be_shell(f"<body>{MENU}{COUNTER}".encode())


@pytest.mark.parametrize(
    ("ending", "is_rendered"),
    [
        ("<button>Load more</button></main><footer>" + prose(2), True),
        ("<button><svg><path/></svg> <span>Weitere 20 Beitr&auml;ge laden</span></button><p>Page 1 of 3", True),
        ('</main><a href="#">加载更多</a>', True),
        ("<div class=load-more>Voir plus</div>", True),
        ("<a class=load-more href=?page=2>Load more</a>", False),
        ("<form><button>Load more</button></form>", False),
        ("<button disabled>Load more</button>", False),
        ("<button>Show more</button><p>" + prose(2), False),
        ("</main><aside><button>Show more</button></aside>", False),
        ("<button>Subscribe</button>", False),
    ],
    ids=range(10),
)
def test_a_served_page_that_ends_in_a_load_more_control_is_rendered(tmp_path, ending, is_rendered):
    page = f"{COUNTER}<body><main><p>{prose(1, 600)}</p>{ending}"
    assert needs(tmp_path, page) == is_rendered
    assert not needs(tmp_path, page, render={"when": "auto", "expand": False})
    assert not needs(tmp_path, page, render={"when": "auto", "browser": str(tmp_path / "missing")})


def test_a_site_has_its_own_rule_and_only_html_is_rendered(tmp_path):
    sites = {"a.test": {"render": {"when": "always"}}, "b.test": {"render": {"when": "never"}}}
    assert needs(tmp_path, html(prose(1)), sites=sites)
    assert not needs(tmp_path, b"%PDF-1.4 <script>", [("Content-Type", "application/pdf")], sites=sites)
    assert not needs(tmp_path, shell(), url="http://b.test/", sites=sites)


@pytest.mark.parametrize(
    ("link", "route"),
    [
        ("#/a?b=1", "#/a?b=1"),
        ("/x#!/a", "#!/a"),
        ("#/a#part", "#/a"),
        ("#/ü b", "#/%C3%BC%20b"),
        ("#/%C3%BC", "#/%C3%BC"),
        *((link, "") for link in ("#/", "#!/", "#top", "#!", "/a", "#")),
    ],
)
def test_routes(link, route):
    assert route_of(link) == route
