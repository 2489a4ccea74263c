// The page works without this script. It adds Airflow's theme, live progress, look-ups in place, and an
// address for each view inside Airflow's own page.
"use strict";

const POLL_MS = 2000;
const POLLS_FOR_TROUBLE = 5; // a sink catches up, and a hold's next look comes nearer, without a commit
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

// In a DAG's tab, the outer address says what the frame shows, as `view`. Only the outer page makes history entries, and
// the frame follows them, so Back, a reload and a copied address all agree. Airflow itself does this for its menu's pages.
const VIEW = /^(page|changes|diff|search|hosts|failing)?\?/;
const FOLLOW_MS = 150; // Airflow's router changes the address without an event
const outerPath = window.frameElement && parent.location.pathname;
const home = outerPath?.endsWith("/plugin/crawl") && new URL("./", location).pathname;
const viewOf = (url) => url.pathname.slice(home.length) + (url.search || "?");
let shown = home && viewOf(location);

function setOuterView(view, method) {
  const outer = new URL(parent.location);
  outer.searchParams.set("view", view);
  parent.history[method](parent.history.state, "", outer);
  shown = view;
}

function followOuterAddress() {
  if (parent.location.pathname !== outerPath) return;
  const view = new URL(parent.location).searchParams.get("view");
  if (!VIEW.test(view ?? "")) setOuterView(shown, "replaceState");
  else if (view !== shown) location.replace(home + (shown = view));
}

// Makes a history entry for a view of the dashboard. With `inPlace`, this page goes on showing it.
function go(address, inPlace) {
  const url = new URL(address, location);
  if (home) setOuterView(viewOf(url), "pushState");
  if (inPlace) history[home ? "replaceState" : "pushState"](null, "", url);
  else location[home ? "replace" : "assign"](url);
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
  go(`?${new URLSearchParams({ crawl: byId("heading").dataset.crawl, url })}`, true);
  refreshAnswer();
}

async function refreshAnswer() {
  const mine = ++lookups;
  const url = new URLSearchParams(location.search).get("url") ?? "";
  const answer = await load("why", { url }).then(
    (page) => page.body.childNodes,
    (error) => [paragraph(error.message)],
  );
  if (mine === lookups) byId("answer").replaceChildren(...answer);
}

// Keeps what the reader has scrolled to or opened.
function renew(id, page) {
  const states = (part) => [...part.querySelectorAll(".scroll, details")];
  const keyOf = (element) => `${element.closest("[id]").id} ${element.tagName}`;
  const before = new Map(states(byId(id)).map((e) => [keyOf(e), [e.scrollTop, e.scrollLeft, e.open]]));
  byId(id).replaceWith(page.getElementById(id));
  for (const e of states(byId(id))) [e.scrollTop, e.scrollLeft, e.open] = before.get(keyOf(e)) ?? [0, 0, false];
}

let polls = 0;

async function poll() {
  if (!document.hidden) {
    try {
      let page = await load("activity");
      const parts = ["standing"];
      if (byId("activity")) {
        parts.push("activity");
        if (page.getElementById("activity").dataset.commit !== byId("activity").dataset.commit) {
          page = await load("./");
          parts.push("totals", "sinks", "figures");
          refreshAnswer();
        } else if ((byId("holds") || byId("sinks").querySelector(".amber, .red")) && ++polls % POLLS_FOR_TROUBLE === 0) {
          page = await load("./");
          parts.push("totals", "sinks");
        }
      }
      for (const id of parts) renew(id, page);
      byId("offline").hidden = true;
    } catch (error) {
      Object.assign(byId("offline"), { hidden: false, textContent: `This page is not up to date. ${error.message}` });
    }
  }
  setTimeout(poll, POLL_MS);
}

followAirflowTheme();
if (home) {
  followOuterAddress();
  setInterval(followOuterAddress, FOLLOW_MS);
} else addEventListener("popstate", () => location.reload());

addEventListener("submit", (event) => {
  event.preventDefault();
  if (byId("lookup")) explain(byId("url").value);
  else go(`${event.target.action}?${new URLSearchParams(new FormData(event.target))}`);
});
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.dataset.url && byId("lookup")) explain(link.dataset.url);
  else go(link.href);
});
addEventListener("DOMContentLoaded", () => byId("heading") && setTimeout(poll, POLL_MS));
