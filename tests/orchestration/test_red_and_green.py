"""A healthy crawl's runs are green and a sick one's are red, under the real scheduler. The crawls run side by side."""

import os

import pytest
import yaml

from crawlround.config.loading import load
from crawlround.run.rounds import run_rounds
from crawlround.store import lock
from tests.support.airflow import World, hold_back, running_airflow, wait, write_crawl
from tests.support.upkeep import ALWAYS_DUE
from tests.support.web import html, prose, response

pytestmark = pytest.mark.slow

STRICT = {"max_failed_share": 0.25, "fail_if_empty": True}
PAGES = [f"/{number}" for number in range(5)]
MAINTENANCE = html("We are down for maintenance. Please try again later.", title="Down for maintenance")
# A file named after a task makes it fail once, after its work and before Airflow has recorded its events.
CRAWLS = """
from datetime import timedelta  # Airflow looks only at files that name it
from pathlib import Path
from crawlround.orchestration import crawl_dags

def fail_once(context, result):
    sign = Path(__file__).parent.parent / f"{context['ti'].dag_id}.{context['ti'].task_id}"
    if sign.exists():
        sign.unlink()
        raise RuntimeError("The worker is lost.")

dags = crawl_dags("unused", default_args={"post_execute": fail_once, "retry_delay": timedelta(seconds=15)})
dags["crawl_narrowed"].get_task("generate").retries = 0
globals().update(dags)
"""


def edit(file, **settings):
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_text()) | settings))


@pytest.fixture(scope="module")
def world(web, tmp_path_factory):
    folder = tmp_path_factory.mktemp("colours")
    sites = {name: web.site() for name in ("bücher", "reread", "narrowed", "closed", "typo")}
    for site in sites.values():
        site.page("/", PAGES)
        site.pages(*PAGES)

    def crawl(name, **settings):
        return write_crawl(folder, name, web, [sites[name].url()], **settings)

    def crawled(name, **settings):
        run_rounds(load(file := crawl(name, **settings)))
        return file

    labels = {"owner": "shop-team", "tags": ["customer-a"]}
    crawl("bücher", engine="auto", continue_for="1h", recrawl=ALWAYS_DUE, thresholds=STRICT, **labels)
    dropping = {sites["reread"].host: {"content": {"drop": ["aside"]}}}
    edit(crawled("reread", continue_for="1h"), round={"size": 2}, sites=dropping)
    edit(crawled("narrowed"), scope={"exclude": ["/4$"]})
    crawled("closed", recrawl=ALWAYS_DUE, thresholds=STRICT)
    crawl("typo", fetch={"timeout": "20m"}, network=web.network | {"dns_prefetch": False})
    write_crawl(folder, "never", web, [sites["typo"].url()], schedule="0 0 30 2 *")
    write_crawl(folder, os.fsdecode(b"caf\xe9"), web, [sites["typo"].url()], store="../stores/cafe")
    write_crawl(folder, "書" * 70, web, [sites["typo"].url()], tags=["nul\0"], owner="x" * 3000)
    os.mkfifo(folder / "crawls" / "pipe.yaml")
    for task in ("crawl_reread.merge", "crawl_reread.more_rounds", "crawl_narrowed.generate"):
        (folder / task).touch()
    (folder / "dags").mkdir()
    (folder / "dags" / "crawls.py").write_text(CRAWLS)
    with running_airflow(folder) as airflow:
        yield World(airflow, folder, sites)


@pytest.fixture(scope="module")
def runs(world):
    books, closed, trigger = world.sites["bücher"], world.sites["closed"], world.airflow.trigger
    books.pages("/a", "/b")
    books.page("/0", ["/dead"])
    books.serve("/dead", "Out of order", 500)
    for path in ("/", *PAGES):
        closed.serve(path, MAINTENANCE)
    typed = {"extra_seeds": [f"{books.url('/a')}, {books.url('/b')}"], "roundsize": 1}
    started = {name: trigger(f"crawl_{name}") for name in ("reread", "narrowed", "closed")}
    return started | {"bücher": trigger("crawl_bücher", **typed)}


def test_no_crawl_file_harms_another(world, runs):
    dags = {dag["dag_id"]: dag for dag in world.airflow.api("GET", "dags")["dags"]}
    tags = {dag_id: {tag["name"] for tag in dag["tags"]} for dag_id, dag in dags.items()}
    assert sum("crawlround" in own for own in tags.values()) == len(list((world.folder / "crawls").iterdir()))
    assert {"crawl_never", "crawl_pipe"} <= {dag_id for dag_id, own in tags.items() if "broken" in own}
    assert (dags["crawl_bücher"]["owners"], tags["crawl_bücher"]) == (["shop-team"], {"crawlround", "customer-a"})
    assert list(world.airflow.api("GET", "dags/crawl_bücher/details")["params"]) == ["extra_seeds", "round_size"]
    assert world.airflow.api("GET", "importErrors")["import_errors"] == []


def test_a_dead_link_at_the_bottom_and_pages_that_are_due_again_leave_the_run_green(world, runs):
    airflow, dag, run = world.airflow, "crawl_bücher", runs["bücher"]
    states = airflow.finish(dag, run)
    assert (states["next_round"], states["check_thresholds"]) == ("skipped", "success")
    assert sorted(set(world.sites["bücher"].asked)) == ["/", *PAGES, "/a", "/b", "/dead"]
    assert world.commits("bücher")[-1].figures["outcomes"] == {"retry": 1}
    assert "8 of 12 attempts gave a page. No threshold is broken." in airflow.log(dag, run, "check_thresholds")
    assert "Nothing more is due." in airflow.log(dag, run, "more_rounds")
    assert "Did you mean round_size?" in airflow.log(dag, run, "generate")
    assert "with the embedded engine" in airflow.log(dag, run, "parse")
    assert [event["commit"] for event in airflow.events(dag)] == [commit.number for commit in world.commits("bücher")]


def test_a_site_that_is_all_one_maintenance_page_makes_the_run_red(world, runs):
    world.airflow.finish("crawl_closed", runs["closed"], "failed")
    reason = world.airflow.reason("crawl_closed", runs["closed"], "check_thresholds")
    assert reason == "6 of 6 fetches failed, and thresholds.max_failed_share is 0.25."


def test_a_narrower_scope_is_committed_and_the_next_run_sends_the_event_that_a_failed_task_lost(world, runs):
    airflow, dag = world.airflow, "crawl_narrowed"
    airflow.finish(dag, runs["narrowed"], "failed")
    assert "removed 1 page, in commit 3" in airflow.log(dag, runs["narrowed"], "generate")
    assert airflow.events(dag) == []
    assert airflow.finish(dag, airflow.trigger(dag))["generate"] == "success"
    assert [(event["kind"], event["changes"]) for event in airflow.events(dag)] == [("scope", {"removed": 1})]


def test_a_run_goes_on_until_all_pages_are_read_again_and_a_retry_sends_the_lost_events(world, runs):
    world.airflow.finish("crawl_reread", runs["reread"])
    rereads = [commit.number for commit in world.commits("reread") if commit.kind == "reread"]
    assert (len(rereads), world.store("reread").latest().to_reread) == (3, 0)
    assert [event["commit"] for event in world.airflow.events("crawl_reread")] == rereads
    assert world.store("reread").files.names("announcing") == []
    assert list(world.folder.glob("crawl_reread.*")) == []


def test_a_typo_saved_during_a_run_names_the_file_and_frees_the_store(world):
    airflow, site, dag = world.airflow, world.sites["typo"], "crawl_typo"
    go_on = hold_back(site, "/", response(html(prose(1))))
    run = airflow.trigger(dag)
    wait(lambda: site.asked and airflow.states(dag, run)["dns_prefetch"] == "success", "the request")
    edit(world.folder / "crawls" / "typo.yaml", stratgy="bfs")
    go_on.set()
    states = airflow.finish(dag, run, "failed")
    task = "render" if states["render"] == "failed" else "read_crawl_file"  # if Airflow has parsed the file by then
    assert airflow.reason(dag, run, task).startswith("typo.yaml:")
    assert lock.holder(world.store("typo")) is None
