// The page works without this script. It adds Airflow's theme, live progress, look-ups in place, and an
// address for each view inside Airflow's own page.
"use strict";

const POLL_MS = 2000;
const POLLS_FOR_SINKS = 5; // a sink catches up without a commit
const byId = (id) => document.getElementById(id);

function followAirflowTheme() {
  const outer = window.frameElement?.ownerDocument.documentElement;
  const apply = () => {
    const chosen = outer ? [...outer.classList] : [localStorage.getItem("theme")];
    document.documentElement.dataset.theme = chosen.find((name) => name === "dark" || name === "light") ?? "";
  };
  apply();
  if (outer) new MutationObserver(apply).observe(outer, { attributeFilter: ["class"] });
}

// Airflow's page knows nothing of what its frame shows, so the frame keeps that in the page's address, as `view`.
const VIEW = /^(page|changes|diff|search|hosts)?\?/;

function noteViewInAirflow() {
  if (!window.frameElement) return;
  const outer = new URL(parent.location);
  outer.searchParams.set("view", location.pathname.split("/").pop() + (location.search || "?"));
  parent.history.replaceState(parent.history.state, "", outer);
}

// Only the frame's first address has no query.
function viewToRestore() {
  const view = window.frameElement && !location.search && new URL(parent.location).searchParams.get("view");
  return view && view !== "?" && VIEW.test(view) ? `./${view}` : null;
}

// Paths are relative, so that they hold under any prefix of Airflow's address.
async function load(path, query = {}) {
  const crawl = byId("heading").dataset.crawl;
  const response = await fetch(`${path}?${new URLSearchParams({ crawl, ...query })}`).catch(() => {
    throw new Error("Airflow does not answer.");
  });
  if (response.status === 401 || response.status === 403) throw new Error("Log in to Airflow again.");
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error(page.querySelector(".notice p")?.textContent ?? `HTTP ${response.status}`);
  return page;
}

let lookups = 0;

const paragraph = (textContent) => Object.assign(document.createElement("p"), { textContent });

function explain(url) {
  byId("url").value = url;
  byId("answer").replaceChildren(paragraph("Looking…"));
  byId("lookup").scrollIntoView({ block: "nearest" });
  history.replaceState(null, "", `?${new URLSearchParams({ crawl: byId("heading").dataset.crawl, url })}`);
  noteViewInAirflow();
  refreshAnswer();
}

async function refreshAnswer() {
  const mine = ++lookups;
  const url = new URLSearchParams(location.search).get("url") ?? "";
  const shown = await load("why", { url }).then(
    (page) => page.body.childNodes,
    (error) => [paragraph(error.message)],
  );
  if (mine === lookups) byId("answer").replaceChildren(...shown);
}

let polls = 0;

async function poll() {
  if (!document.hidden) {
    try {
      let page = await load("activity");
      let parts = ["activity"];
      if (page.getElementById("activity").dataset.commit !== byId("activity").dataset.commit) {
        page = await load("./");
        parts = ["heading", "activity", "totals", "sinks", "figures"];
        refreshAnswer();
      } else if (byId("sinks").querySelector(".amber, .red") && ++polls % POLLS_FOR_SINKS === 0) {
        page = await load("./");
        parts = ["activity", "sinks"];
      }
      for (const id of parts) byId(id).replaceWith(page.getElementById(id));
      byId("offline").hidden = true;
    } catch (error) {
      Object.assign(byId("offline"), { hidden: false, textContent: `This page is not up to date. ${error.message}` });
    }
  }
  setTimeout(poll, POLL_MS);
}

followAirflowTheme();
if (viewToRestore()) location.replace(viewToRestore());
else noteViewInAirflow();
addEventListener("DOMContentLoaded", () => {
  if (!byId("lookup")) return;
  addEventListener("submit", (event) => {
    event.preventDefault();
    explain(byId("url").value);
  });
  addEventListener("click", (event) => {
    const url = event.target.closest("a")?.dataset.url;
    if (!url || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    explain(url);
  });
  setTimeout(poll, POLL_MS);
});
