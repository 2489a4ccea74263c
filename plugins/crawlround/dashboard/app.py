"""The dashboard's routes."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, FastAPI, Query, Request
from fastapi.exception_handlers import http_exception_handler, request_validation_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from starlette.exceptions import HTTPException

from crawlround.config.model import Settings
from crawlround.dashboard import reading, views
from crawlround.dashboard.dags import Dag
from crawlround.dashboard.pages import compile_templates, render
from crawlround.errors import CrawlError
from crawlround.store.commits import Store

Number = Annotated[int, Query(ge=0, lt=2**31)]
View = Callable[[Store, Settings], dict[str, Any]]

_REFUSALS = {
    401: ("You are not logged in", "Log in to Airflow, and open this page again."),
    403: ("You may not see this crawl", "Ask an Airflow administrator for the right to read its DAG."),
    404: ("No such page", "The dashboard has nothing at this address."),
}


def create_app(
    guard: Callable[..., object],
    readable_dags: Callable[..., list[Dag]],
    find_dag: Callable[[str], Dag],
    open_store: Callable[[Settings], Store],
    login_url: str | None = None,
) -> FastAPI:
    """The first two are dependencies. `guard` refuses whoever may not see the DAG `dag_id`, and `readable_dags`
    refuses whoever is not logged in.
    """
    compile_templates()
    app = FastAPI(openapi_url=None)  # without a schema, there is no /docs either
    app.exception_handler(HTTPException)(partial(_refusal, login_url))
    app.exception_handler(RequestValidationError)(_bad_parameter)
    one_dag = APIRouter(prefix="/dags/{dag_id}", dependencies=[Depends(guard)])

    def show(template: str, dag_id: str, name: str, view: View) -> HTMLResponse:
        dag = find_dag(dag_id)
        if dag.problem:
            return _notice(503, "The crawl file cannot be used", dag.problem)
        if not dag.crawls:
            return _notice(404, "No crawl here", f"The DAG {dag_id} runs no crawl.")
        settings = dag.crawls.get(name or next(iter(dag.crawls)))
        if settings is None:
            return _notice(404, "No such crawl", f"The DAG {dag_id} runs {', '.join(dag.crawls)}, but not {name}.")
        try:
            store = reading.StoreAsOfNow(open_store(settings))
            values = {"commit": store.latest()} | view(store, settings)
        except (CrawlError, OSError) as error:
            return _notice(503, "The store cannot be read", str(error))
        return render(template, 200, crawl=settings.name, dag=dag, **values)

    @app.get("/")
    def crawls(dags: Annotated[list[Dag], Depends(readable_dags)]) -> HTMLResponse:
        return render("crawls.html", 200, **views.all_crawls(dags, open_store))

    @one_dag.get("/")
    def dashboard(dag_id: str, crawl: str = "", url: str = "") -> HTMLResponse:
        return show("dashboard.html", dag_id, crawl, partial(views.overview, url))

    @one_dag.get("/activity")
    def activity(dag_id: str, crawl: str = "") -> HTMLResponse:
        return show("live.html", dag_id, crawl, lambda store, _: {"activity": reading.activity(store)})

    @one_dag.get("/why")
    def why(dag_id: str, crawl: str = "", url: str = "") -> HTMLResponse:
        return show("why.html", dag_id, crawl, partial(views.lookup, url))

    @one_dag.get("/page")
    def page(dag_id: str, crawl: str = "", url: str = "") -> HTMLResponse:
        return show("page.html", dag_id, crawl, partial(views.page, url))

    @one_dag.get("/changes")
    def changes(
        dag_id: str,
        crawl: str = "",
        run: Number | None = None,
        commit: Number | None = None,
        since: str = "",
        until: str = "",
        op: str = "",
        skip: Number = 0,
    ) -> HTMLResponse:
        return show("changes.html", dag_id, crawl, partial(views.changes, run, commit, since, until, op, skip))

    @one_dag.get("/diff")
    def diff(dag_id: str, crawl: str = "", url: str = "", commit: Number = 0) -> HTMLResponse:
        return show("diff.html", dag_id, crawl, partial(views.difference, url, commit))

    @one_dag.get("/search")
    def search(dag_id: str, crawl: str = "", q: str = "") -> HTMLResponse:
        return show("search.html", dag_id, crawl, partial(views.search, q))

    @one_dag.get("/hosts")
    def hosts(dag_id: str, crawl: str = "", q: str = "", skip: Number = 0) -> HTMLResponse:
        return show("hosts.html", dag_id, crawl, partial(views.hosts, q, skip))

    @one_dag.get("/failing")
    def failing(dag_id: str, crawl: str = "", host: str = "", skip: Number = 0) -> HTMLResponse:
        return show("failing.html", dag_id, crawl, partial(views.failing, host, skip))

    app.include_router(one_dag)
    return app


def _notice(status: int, heading: str, text: str) -> HTMLResponse:
    return render("notice.html", status, heading=heading, text=text)


def _is_from_a_browser(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


async def _refusal(login_url: str | None, request: Request, error: HTTPException) -> Response:
    """A person who opens a shared address logs in and comes back. A program gets the status, and JSON."""
    if not _is_from_a_browser(request):
        return await http_exception_handler(request, error)
    if error.status_code == 401 and login_url:
        return RedirectResponse(f"{login_url}?{urlencode({'next': f'{request.url.path}?{request.url.query}'})}")
    return _notice(error.status_code, *_REFUSALS.get(error.status_code, ("The request was refused", str(error.detail))))


async def _bad_parameter(request: Request, error: RequestValidationError) -> Response:
    if not _is_from_a_browser(request):
        return await request_validation_exception_handler(request, error)
    problems = (f"`{each['loc'][-1]}` must be a whole number, not {each['input']!r}." for each in error.errors())
    return _notice(422, "This address has a mistake", " ".join(problems))
