// The page works without this script. It adds Airflow's theme, live progress, and look-ups in place.
"use strict";

const POLL_MS = 2000;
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

// Paths are relative, so that they hold under any prefix of Airflow's address.
async function load(path, query = {}) {
  const crawl = byId("lookup").querySelector("[name=crawl]").value;
  const response = await fetch(`${path}?${new URLSearchParams({ crawl, ...query })}`).catch(() => {
    throw new Error("Airflow does not answer.");
  });
  if (response.status === 401 || response.status === 403) throw new Error("Log in to Airflow again.");
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Error(page.querySelector(".notice p")?.textContent ?? `HTTP ${response.status}`);
  return page;
}

let lookups = 0;

async function explain(url) {
  const mine = ++lookups;
  byId("url").value = url;
  byId("answer").replaceChildren(Object.assign(document.createElement("p"), { textContent: "Looking…" }));
  byId("lookup").scrollIntoView({ block: "nearest" });
  try {
    const page = await load("why", { url });
    if (mine === lookups) byId("answer").replaceChildren(...page.body.childNodes);
  } catch (error) {
    if (mine === lookups) byId("answer").firstChild.textContent = error.message;
  }
}

async function poll() {
  if (!document.hidden) {
    try {
      let page = await load("activity");
      let parts = ["activity"];
      if (page.getElementById("activity").dataset.commit !== byId("activity").dataset.commit) {
        page = await load("./");
        parts = ["heading", "activity", "totals", "figures"];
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
