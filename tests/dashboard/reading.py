"""Asks the dashboard's routes, without Airflow."""

from fastapi.testclient import TestClient
from selectolax.lexbor import LexborHTMLParser

from crawlround.dashboard.app import create_app
from crawlround.dashboard.dags import Dag
from crawlround.store.commits import Store


def client(*crawls, guard=lambda: None, dags=(), **about_the_dag):
    def readable_dags():
        guard()
        return list(dags)

    dag = Dag("any", {settings.name: settings for settings in crawls}, **about_the_dag)
    return TestClient(create_app(guard, readable_dags, lambda dag_id: dag, Store.of))


def view(settings, route="", status=200, dag={}, **query):  # noqa: B006
    answer = client(settings, **dag).get(f"/dags/any/{route}", params=query or None)
    assert answer.status_code == status, answer.text[-800:]
    assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
    return LexborHTMLParser(answer.text)


def texts(page, selector):
    return [" ".join(node.text(separator=" ").split()) for node in page.css(selector)]
