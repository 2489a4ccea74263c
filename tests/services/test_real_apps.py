"""Docsify, Swagger UI, Redoc and built React applications, from npm, crawled with what `init` writes."""

import json
import mimetypes
import re
import subprocess

import pytest
import yaml

from crawlround.cli.init import crawl_file
from tests.support.upkeep import exported
from tests.support.web import prose, response

PACKAGES = ["docsify@4.13.1", "react@19.1.0", "react-dom@19.1.0", "react-router@7.6.0", "esbuild@0.25.4"]
PACKAGES += ["swagger-ui-dist@5.36.0", "redoc@2.5.4", "@readme/oas-examples@8.2.2", "react-window@2.5.7"]
PACKAGES += ["@mui/material@9.6.0", "@emotion/react@11.14.0", "@emotion/styled@11.14.1"]
APPLICATION = """
import {lazy, Suspense, useEffect, useState} from "react";
import {createRoot} from "react-dom/client";
import {BrowserRouter, Link, Route, Routes, useParams} from "react-router";

const About = lazy(() => import("./about.jsx"));

function Boat() {
  const {name} = useParams(), [boat, setBoat] = useState();
  useEffect(() => { fetch(`/api/${name}.json`).then(answer => answer.json()).then(setBoat) }, [name]);
  return boat ? <><h1>{name}</h1><p>{boat.text}</p></> : <p>Loading…</p>;
}

createRoot(document.getElementById("root")).render(
  <BrowserRouter>
    <nav><Link to="/boats/tern">Tern</Link> <Link to="/boats/skua">Skua</Link></nav>
    <main><Suspense><Routes>
      <Route path="/" element={<About/>}/><Route path="/boats/:name" element={<Boat/>}/>
    </Routes></Suspense></main>
  </BrowserRouter>
);
"""
COMPONENTS = """
import {Accordion, AccordionDetails, AccordionSummary, Tab, Tabs} from "@mui/material";
import {useState} from "react";
import {createRoot} from "react-dom/client";
import {List} from "react-window";

const line = n => `This is entry number ${n}, which has enough words in it to be read as a sentence.`;

function Page() {
  const [tab, setTab] = useState(0), [open, setOpen] = useState();
  return <main>
    <h1>Parts</h1>
    <Tabs value={tab} onChange={(_, n) => setTab(n)}>
      {[0, 1, 2].map(n => <Tab label={`Label ${n}`} id={`t${n}`} aria-controls={`p${n}`}/>)}
    </Tabs>
    {[0, 1, 2].map(n => <div role="tabpanel" id={`p${n}`} hidden={n != tab}>{n == tab && line(n)}</div>)}
    {[3, 4, 5].map(n =>
      <Accordion expanded={n == open} onChange={() => setOpen(n)} slotProps={{transition: {unmountOnExit: true}}}>
        <AccordionSummary>Label {n}</AccordionSummary><AccordionDetails>{line(n)}</AccordionDetails>
      </Accordion>)}
    <List style={{height: 400}} rowCount={94} rowHeight={40} rowProps={{}}
      rowComponent={({index, style}) => <div style={style}>{line(index + 6)}</div>}/>
  </main>;
}

createRoot(document.getElementById("root")).render(<Page/>);
"""
API_PAGES = {
    "swagger-ui-dist/swagger-ui-bundle.js": "SwaggerUIBundle({url: '/api.json', dom_id: '#root'})",
    "redoc/bundles/redoc.standalone.js": "Redoc.init('/api.json', {}, root)",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("npm")
    quietly = ["--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts", "--loglevel=error"]
    subprocess.run(["npm", "install", "--prefix", folder, *quietly, *PACKAGES], check=True)
    return folder


def serve(site, path, content):
    site.serve(path, content, headers={"Content-Type": mimetypes.guess_type(path)[0] or "text/html"})


def crawled(new_crawl, site, engine):
    written = yaml.safe_load(crawl_file("app", [site.url()]))
    crawl = new_crawl([site.url()], engine=engine, **{key: written[key] for key in ("scope", "render", "fetch")}).run()
    return {row["url"]: row for row in exported(crawl.store, "documents", markdown=True)}


def test_docsify(web, new_crawl, project):
    site, names = web.site(), ["install", "guide/tides"]
    serve(site, "/docsify.js", (project / "node_modules/docsify/lib/docsify.min.js").read_bytes())
    settings = "<script>window.$docsify = {loadSidebar: true, alias: {'/.*/_sidebar.md': '/_sidebar.md'}}</script>"
    serve(
        site,
        "/",
        f'<!DOCTYPE html><meta charset="utf-8"><div id="app"></div>{settings}<script src="/docsify.js"></script>',
    )
    serve(site, "/_sidebar.md", "\n".join(f"- [{name}]({name}.md)" for name in names))
    for name in ["README", *names]:
        serve(site, f"/{name}.md", f"# On {name}\n\n{prose(name)}\n\n## More\n\n```sh\nls {name}\n```")
    pages = crawled(new_crawl, site, "embedded")
    assert set(pages) == {site.url(), *(site.url(f"/#/{name}") for name in names)}
    assert f"{prose('install')}\n\n## More\n\n```sh\nls install\n```" in pages[site.url("/#/install")]["text"]
    assert site.asked.count("/docsify.js") == 2  # once in each round


def test_react(web, new_crawl, project):
    site, names = web.site(), ["tern", "skua"]
    (project / "main.jsx").write_text(APPLICATION)
    (project / "about.jsx").write_text(f"export default () => <><h1>About</h1><p>{prose('about')}</p></>")
    options = ["--bundle", "--splitting", "--minify", "--format=esm", "--jsx=automatic", "--outdir=built"]
    subprocess.run([project / "node_modules/.bin/esbuild", "main.jsx", *options], cwd=project, check=True)
    for file in (project / "built").iterdir():
        serve(site, f"/{file.name}", file.read_bytes())
    for name in names:
        serve(site, f"/api/{name}.json", json.dumps({"text": prose(name)}))
    site.fallback = lambda _: response('<!DOCTYPE html><div id="root"></div><script type=module src=/main.js></script>')
    pages = crawled(new_crawl, site, "spark")
    assert {url: row["text"] for url, row in pages.items()} == {
        site.url(): f"# About\n\n{prose('about')}",
        **{site.url(f"/boats/{name}"): f"# {name}\n\n{prose(name)}" for name in names},
    }
    assert all(row["rendered"] for row in pages.values())


def test_tabs_accordions_and_a_virtual_list(web, new_crawl, project):
    site = web.site()
    (project / "parts.jsx").write_text(COMPONENTS)
    build = [project / "node_modules/.bin/esbuild", "parts.jsx", "--bundle", "--minify", "--jsx=automatic"]
    serve(site, "/parts.js", subprocess.run(build, cwd=project, check=True, capture_output=True).stdout)
    serve(site, "/", '<!DOCTYPE html><div id="root"></div><script src="/parts.js"></script>')
    page = crawled(new_crawl, site, "embedded")[site.url()]
    assert re.findall(r"entry number (\d+)", page["text"]) == list(map(str, range(100))) and not page["truncated"]
    assert re.findall(r"Label (\d)\W+This is entry number \1", page["text"]) == list("012345")


@pytest.mark.parametrize("bundle", API_PAGES)
def test_every_call_of_an_api_is_read_and_none_is_made(web, new_crawl, project, bundle):
    site, modules = web.site(), project / "node_modules"
    api = json.loads((modules / "@readme/oas-examples/3.0/json/petstore-expanded.json").read_text())
    serve(site, "/api.json", json.dumps(api | {"servers": [{"url": site.url("/calls")}]}))
    serve(site, "/bundle.js", (modules / bundle).read_bytes())
    scripts = f'<script src="/bundle.js"></script><script>{API_PAGES[bundle]}</script>'
    serve(site, "/", f'<!DOCTYPE html><meta charset="utf-8"><div id="root"></div>{scripts}')
    text = re.sub(r"[\s*`\\\u200b]", "", crawled(new_crawl, site, "embedded")[site.url()]["text"]).lower()
    for path, calls in api["paths"].items():
        for method, call in calls.items():
            described = [each["description"].replace(" ", "").lower() for each in call.get("parameters", ())]
            assert [each for each in (method + path, *described) if each not in text] == []
    assert set(site.asked) == {"/", "/bundle.js", "/api.json"}
