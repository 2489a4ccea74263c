"""A sink's table or index, as another program would read it."""

import json

import psycopg
from opensearchpy import helpers
from psycopg.rows import dict_row

from tests.support.sinks import comparable


class Table:
    def __init__(self, server):
        self.uri = server.new_database()
        self.settings = {"type": "postgres", "table": "docs"}

    def query(self, statement, *values):
        with psycopg.connect(self.uri, autocommit=True, row_factory=dict_row) as database:
            result = database.execute(statement, values or None)
            return result.fetchall() if result.description else None

    @property
    def rows(self):
        rows = self.query("SELECT * FROM docs")
        return comparable(
            [row | {"embedding": json.loads(row["embedding"])} if "embedding" in row else row for row in rows]
        )

    @property
    def vector_lengths(self):
        return {row["size"] for row in self.query("SELECT vector_dims(embedding) AS size FROM docs")}

    @property
    def names(self):
        return self.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")

    def empty(self):
        self.query("TRUNCATE docs")

    def drop(self):
        self.query("DROP TABLE IF EXISTS docs")


class Index:
    def __init__(self, server):
        self.uri, self.client, self.name = server.uri, server.client, server.new_index_name()
        self.settings = {"type": "opensearch", "index": self.name}

    @property
    def rows(self):
        return comparable([hit["_source"] for hit in helpers.scan(self.client, index=self.name)])

    @property
    def vector_lengths(self):
        return {len(hit["_source"]["embedding"]) for hit in helpers.scan(self.client, index=self.name)}

    @property
    def names(self):
        return [name for name in self.client.indices.get(index="*") if name.partition("-")[0] == self.name]

    def empty(self):
        self.client.indices.refresh(index=self.name)
        self.client.delete_by_query(index=self.name, body={"query": {"match_all": {}}})

    def drop(self):
        for name in self.names:
            self.client.indices.delete(index=name)
