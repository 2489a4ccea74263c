"""The plugin in Airflow's real API server, and in a browser."""

import re
import shutil
import sys
from urllib.parse import urlencode

import pytest
import requests
import yaml
from playwright.sync_api import expect

from crawlround.rounds.in_process import locked_stages
from crawlround.stages.request import RoundRequest
from tests.dashboard.sample import MARKUP, crawl_shop
from tests.dashboard.server import api_server, log_in, logged_in
from tests.support.crawls import LATER_STAGES, Crawl

pytestmark = pytest.mark.slow

DAGS = """
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from crawlround.orchestration import crawl_dags, crawl_round

globals().update(crawl_dags("{folder}/anywhere"))
with DAG("own") as own:
    crawl_round("{folder}/include/crawls/grouped.yaml")
with DAG("unrelated") as unrelated:
    EmptyOperator(task_id="merge")
"""
ROUTES = ("", "activity", "why?url=http://a.test/", "page", "changes", "diff", "search?q=a", "hosts", "failing")
PHONE = {"width": 375, "height": 700}
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def live(web, tmp_path_factory):
    site = web.site()
    site.pages("/1", "/2")
    return Crawl(tmp_path_factory.mktemp("live"), web, [site.url("/1"), site.url("/2")])


@pytest.fixture(scope="module")
def shop(web, tmp_path_factory):
    return crawl_shop(tmp_path_factory.mktemp("shop"), web)


@pytest.fixture(scope="module")
def airflow(sample, live, shop, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    for name in ("dags", "anywhere", "include/crawls"):
        (folder / name).mkdir(parents=True)
    crawls = {"anywhere/sample": sample, "anywhere/live": live, "anywhere/shop": shop, "include/crawls/grouped": sample}
    for path, crawl in crawls.items():
        keys = yaml.safe_load(crawl.file.read_text()) | {"name": path.split("/")[-1], "store": crawl.settings.store}
        if path == "anywhere/sample":
            keys["sinks"] = {"index": {"type": "postgres", "connection": "pg", "table": "docs"}}
        (folder / f"{path}.yaml").write_text(yaml.safe_dump(keys))
    (folder / "anywhere" / "typo.yaml").write_text("seeds: [https://a.test/]\nstratgy: bfs")
    (folder / "dags" / "crawls.py").write_text(DAGS.format(folder=folder))
    with api_server(folder / "airflow", folder / "dags") as server:
        for name in ("dags", "anywhere", "include"):  # it needs no checkout
            shutil.rmtree(folder / name)
        yield server
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def page(airflow):
    with logged_in(airflow, color_scheme="light") as page:
        yield page


def client(airflow, user=None):
    session = requests.Session()
    session.trust_env = False
    if user:
        answer = session.post(f"{airflow.url}/auth/token", json={"username": user, "password": airflow.password})
        session.headers["Authorization"] = f"Bearer {answer.json()['access_token']}"
    return session


@pytest.mark.parametrize(
    ("user", "dag_id", "status"),
    [
        (None, "crawl_sample", 401),
        (None, "no_such_dag", 401),
        ("guest", "crawl_sample", 403),
        ("guest", "crawl_live", 200),
        ("admin", "crawl_sample", 200),
    ],
)
def test_every_route_needs_access_to_the_dag(airflow, user, dag_id, status):
    session = client(airflow, user)
    found = [session.get(f"{airflow.url}/crawlround/dags/{dag_id}/{route}").status_code for route in ROUTES]
    assert found == [status] * len(ROUTES)


def test_access_to_one_dag_opens_no_other_crawl(airflow):
    answer = client(airflow, "guest").get(f"{airflow.url}/crawlround/dags/crawl_live/", params={"crawl": "sample"})
    assert answer.status_code == 404


@pytest.mark.parametrize(
    ("dag_id", "status", "text"),
    [
        ("own", 200, "Top pages"),
        ("crawl_typo", 503, "strategy"),
        ("unrelated", 404, "runs no crawl"),
        ("no_such_dag", 404, "runs no crawl"),
    ],
)
def test_the_crawl_of_a_dag_is_found(airflow, dag_id, status, text):
    answer = client(airflow, "admin").get(f"{airflow.url}/crawlround/dags/{dag_id}/")
    assert answer.status_code == status
    assert text in answer.text


def test_tasks_link_to_the_dashboard(airflow):
    session, dags = client(airflow, "admin"), f"{airflow.url}/api/v2/dags"

    def links(dag_id, *tasks):
        session.post(f"{dags}/{dag_id}/dagRuns", json={"dag_run_id": "one", "logical_date": None}).raise_for_status()
        return [
            session.get(f"{dags}/{dag_id}/dagRuns/one/taskInstances/{t}/links").json()["extra_links"] for t in tasks
        ]

    expected = {"Crawl dashboard": "/tools/airflow/dags/crawl_sample/plugin/crawl"}
    assert links("crawl_sample", "generate", "fetch", "merge", "release", "sync_index") == [expected] * 5
    assert links("unrelated", "merge") == [{}]


def test_loading_the_plugin_burdens_no_task(airflow):
    code = "import sys, airflow.plugins_manager as m; m.ensure_plugins_loaded(); print(*sys.modules)"
    modules = set(airflow.run([sys.executable, "-c", code]).split())
    assert {name for name in modules if name.startswith("crawlround.")} == {
        "crawlround.orchestration",
        "crawlround.orchestration.plugin",
    }


def test_looking_a_url_up_inside_airflow(airflow, sample, page):
    asked, complaints = [], []
    page.on("request", lambda request: request.frame != page.main_frame and asked.append(request.url))
    page.on("console", lambda message: "Content Security Policy" in message.text and complaints.append(message.text))
    page.goto(f"{airflow.url}/dags/crawl_sample")
    page.click("a[href$='/plugin/crawl']")
    frame = page.frame_locator("iframe")
    expect(frame.locator("#pages")).to_contain_text(MARKUP)

    frame.get_by_label("Why is this URL").fill(sample.site.url("/marked"))
    frame.get_by_role("button", name="Explain").click()
    answer = frame.locator("#answer")
    expect(answer).to_contain_text("In the corpus")
    expect(answer).to_contain_text(MARKUP)
    expect(answer.locator(".path li")).to_have_text([sample.site.url(path) for path in ("/", "/section", "/marked")])
    frame.locator("#reasons").get_by_role("link", name="/private").click()
    expect(answer).to_contain_text("disallowed by robots.txt")

    assert frame.locator("body img, body script").count() == 0
    assert page.evaluate("window.marked") is None
    assert complaints == []
    assert asked
    assert [url for url in asked if not url.startswith(f"{airflow.url}/crawlround/")] == []


def test_each_view_survives_a_reload_inside_airflow(airflow, shop, page):
    page.goto(f"{airflow.url}/dags/crawl_shop/plugin/crawl")
    frame = page.frame_locator("iframe")

    def stays(selector, text):
        expect(frame.locator(selector)).to_contain_text(text)
        page.reload()
        expect(frame.locator(selector)).to_contain_text(text)

    frame.get_by_role("link", name="Changes").click()
    frame.get_by_role("link", name="Diff").click()
    stays("#diff", "price: 99")
    frame.get_by_role("link", name="Search").click()
    frame.get_by_label("Search the corpus").fill("onerror")
    frame.get_by_role("button", name="Search").click()
    stays("#hits", "/marked")
    frame.locator("#hits a").first.click()
    stays("#about", MARKUP)
    assert page.evaluate("window.marked") is None


def test_back_and_the_tab_keep_the_view(airflow, shop, page):
    page.goto(f"{airflow.url}/dags/crawl_shop/plugin/crawl")
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="Changes").click()
    frame.get_by_role("link", name="Diff").click()
    expect(frame.locator("#diff")).to_be_visible()
    page.go_back()
    expect(frame.locator("#changes")).to_contain_text("1 changed")
    page.click("a[href$='/plugin/crawl']")
    expect(page).to_have_url(re.compile("view=changes"))


def test_one_page_lists_the_crawls_that_a_user_may_read(airflow, page):
    page.goto(f"{airflow.url}/plugin/crawls")
    frame = page.frame_locator("iframe")
    names = ["crawl_typo", "sample", "grouped (own)", "live", "shop"]
    expect(frame.locator(".name")).to_have_text(names)
    frame.get_by_role("link", name="shop").click()
    expect(frame.locator("#pages")).to_contain_text("Rope")
    page.go_back()
    expect(frame.locator(".name")).to_have_count(len(names))
    assert client(airflow).get(f"{airflow.url}/crawlround/").status_code == 401
    listed = client(airflow, "guest").get(f"{airflow.url}/crawlround/").text
    assert "crawl_live" in listed and "crawl_sample" not in listed


def test_a_shared_address_leads_through_the_login(airflow, shop, page):
    stranger = page.context.browser.new_page()
    stranger.goto(f"{airflow.url}/crawlround/dags/crawl_shop/page?{urlencode({'url': shop.site.url('/rope')})}")
    log_in(stranger, airflow)
    expect(stranger.locator("#text")).to_contain_text("The price is 99")
    stranger.close()


def test_the_theme_is_airflows(airflow, page):
    page.goto(f"{airflow.url}/dags/crawl_sample/plugin/crawl")
    body = page.frame_locator("iframe").locator("body")
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")
    page.evaluate("localStorage.setItem('theme', 'dark')")  # as its menu does; the browser still prefers light
    page.evaluate("dispatchEvent(new StorageEvent('storage', {key: 'theme', newValue: 'dark'}))")
    expect(page.locator("html")).to_contain_class("dark")
    expect(body).to_have_css("color-scheme", "dark")
    expect(body).not_to_have_css("background-color", "rgb(255, 255, 255)")


def test_an_open_page_follows_a_round(airflow, live, page):
    page.goto(f"{airflow.url}/dags/crawl_live/plugin/crawl")
    frame = page.frame_locator("iframe")
    expect(frame.locator("#totals")).to_contain_text("No round has been committed yet")
    frame.get_by_label("Why is this URL").fill(live.settings.seeds[0])
    frame.get_by_role("button", name="Explain").click()
    expect(frame.locator("#answer")).to_contain_text("no round has taken in")
    with locked_stages(live.settings) as stages:
        decision = stages.generate(RoundRequest())
        expect(frame.locator("#activity")).to_contain_text("Round 1 is running")
        expect(frame.locator("#activity")).to_contain_text("0 of 2 URLs")
        for stage in LATER_STAGES:
            stages.run(stage, decision.commit)
    expect(frame.locator("#pages tr")).to_have_count(2)
    expect(frame.locator("#activity")).to_be_empty()
    expect(frame.locator("#answer")).to_contain_text("In the corpus")


def test_on_a_phone_no_view_is_wider_than_the_screen(airflow, shop, page):
    phone = page.context.browser.new_context(storage_state=page.context.storage_state(), viewport=PHONE).new_page()
    rope = urlencode({"url": shop.site.url("/rope"), "commit": 2})
    for view in ("", *(f"dags/crawl_shop/{view}" for view in ("", "changes", "hosts", f"page?{rope}", f"diff?{rope}"))):
        phone.goto(f"{airflow.url}/crawlround/{view}")
        assert phone.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], view
    phone.context.close()


def test_a_new_commit_leaves_a_table_where_it_was_scrolled(airflow, page):
    phone = page.context.browser.new_context(storage_state=page.context.storage_state(), viewport=PHONE).new_page()
    phone.goto(f"{airflow.url}/crawlround/dags/crawl_sample/")
    phone.evaluate("document.querySelector('#hosts .scroll').scrollLeft = 40; figures.dataset.old = 1")
    phone.evaluate("document.getElementById('activity').dataset.commit = 0")
    expect(phone.locator("#figures[data-old]")).to_have_count(0)
    assert phone.evaluate("document.querySelector('#hosts .scroll').scrollLeft") == 40
    phone.context.close()
