// Which controls only show more, and how they are pressed. PATTERNS comes from words.py.

const CONTROLS =
  "button, a, summary, input[type=button], [role=button], [role=tab], [aria-expanded], [onclick], " +
  "[class*=more i], [id*=more i], [class*=btn i], [class*=next i], [class*=pagina i] li";
const MAIN = "main, [role=main]";
const NAVIGATION = "nav, [role=navigation]";
const NEVER_INSIDE =
  "dialog, [role=dialog], [role=alertdialog], [role=menu], [role=menubar], [role=toolbar], [role=search], label, " +
  "[role=banner], [role=contentinfo], [contenteditable=true], [aria-roledescription=carousel]";
const NEVER =
  ":disabled, [aria-disabled=true], [aria-pressed], [aria-checked], [role=combobox], [role=switch], select, textarea, " +
  "input:not([type=button]), [aria-haspopup]:not([aria-haspopup=false]), [download], [data-confirm], [formaction], " +
  "[data-method], [data-turbo-method], [hx-delete], [hx-put], [hx-patch], [hx-confirm]";
const CONSENT =
  /(cookie|consent|gdpr|privacy)[-_ ]?(banner|bar|notice|popup|modal|dialog|box|wall|manager|consent|law)/i;
const OF_AN_API = /^(get|put|post|patch|delete|head|options)[\s\u200b]*\/|^[1-5]\d\d\b|^expand \S+$/i;
const SHORT_LABEL = 5; // words

const compiled = {};
const pattern = (name) => (compiled[name] ??= new RegExp(PATTERNS[name], "u"));
const wordsOf = (text) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\p{M}]+/gu, " ")
    .trim();
const isLoading = (text) => text.length < LEAD && pattern("loading").test(wordsOf(text));
const asksForMore = (text) => text.length < 2 * LEAD && pattern("more").test(wordsOf(text));
const attribute = (element, name) => element.getAttribute(name) ?? "";
const namesOf = (element) => `${attribute(element, "id")} ${attribute(element, "class")}`;

function labelsOf(control) {
  const shown = textsOf(control, (node) => node.localName === "svg" || /material-(icons|symbols)/.test(namesOf(node)));
  const stated = ["aria-label", "title", ...(control.localName === "input" ? ["value"] : [])];
  return [shown.join(" "), ...stated.map((name) => attribute(control, name))].filter(Boolean);
}

// A heading may well speak of deleting or buying: "How do I delete my account?", "DELETE /pets/{id}".
function isAction(label, isHeading) {
  const words = wordsOf(label);
  const count = words.split(" ").length;
  const isQuestion = /[?？]\W*$/.test(label) && (count > 4 || (count === 1 && label.length > 8));
  if (isQuestion || pattern("question").test(words) || OF_AN_API.test(label) || (isHeading && count > 3)) return false;
  const found = pattern("action").exec(words);
  return Boolean(found) && (count <= SHORT_LABEL || found.index === 0);
}

const leadsAway = (node) =>
  node.matches("a[href]") && !/^\s*(#(?![/!]).*|#!?|javascript:.*|)$/is.test(attribute(node, "href"));
const submits = (node) => node.localName === "button" && node.form && node.type !== "button";

function isOffLimits(node) {
  if (node.matches(NEVER_INSIDE) || leadsAway(node) || submits(node)) return true;
  if (node.matches("header, footer, aside, [role=complementary]")) return !around(node, `${MAIN}, article, section`);
  return !node.matches(`html, body, ${MAIN}`) && CONSENT.test(namesOf(node));
}

const isPaging = (node) =>
  node.matches(NAVIGATION) || /pag(in|er)/i.test(namesOf(node) + attribute(node, "aria-label"));
const numberOn = (control) => Number(/^\d{1,4}$/.exec(textOf(control))?.[0]);

// Swagger UI shows a named schema in each call that uses it, and is slow to draw it. Its list of schemas has it all.
const isRepeatedSchema = (node) =>
  node.matches(".swagger-ui .opblock .model") &&
  node.querySelector(":scope > span > button .model-hint") &&
  document.querySelector(".swagger-ui .models");

function claimedKind(control) {
  if (control.matches("[role=tab]")) return "tab";
  if (control.matches("[aria-expanded=true]")) return null;
  if (control.localName === "summary") {
    const details = control.parentElement; // most have their content already
    const rest = details?.open === false && textsOf(details, (node) => node === control).join(" ");
    return rest === "" || (rest && isLoading(rest)) ? "fold" : null;
  }
  if (control.matches("[aria-expanded=false]")) return labelsOf(control).some(asksForMore) ? "more" : "fold";
  if (control.textContent.length > 200 || control.querySelector("a, button, input, [role=button]")) return null;
  const labels = labelsOf(control);
  if (labels.some(asksForMore)) return "more";
  // Redoc's folds do not say that they are: "expand address", "200 successful operation".
  const isAnswer =
    control.localName === "button" && /^([1-5](\d\d|XX)|default) /.test(labels[0]) && around(control, ".redoc-wrap");
  if (isAnswer || labels.some((label) => pattern("details").test(wordsOf(label)))) return "fold";
  if (labels.some((label) => pattern("next").test(wordsOf(label)))) return "next";
  const isArrow = labels.every((label) => /^[>›»→❯]$/.test(label)) && (labels.length || /next/i.test(namesOf(control)));
  if ((isArrow || numberOn(control)) && around(control, isPaging)) return isArrow ? "next" : "number";
  return null;
}

// "tab", "fold", "more", "next" or "number"; null for a control that is to be left alone.
function kindOf(control) {
  if (leadsAway(control)) return null;
  const kind = claimedKind(control);
  if (!kind || control.matches(NEVER) || !isShown(control) || around(control, isOffLimits)) return null;
  if (kind === "fold" && around(control, isRepeatedSchema)) return null;
  const labels = labelsOf(control);
  const isMethod = kind === "tab" && labels[0] === "DELETE" && /GET|POST/.test(textOf(tabListOf(control)));
  const isHeading = kind === "fold" && around(control, "h1, h2, h3, h4, h5, h6, [role=heading], summary, dt");
  if (labels.some((label) => isAction(label, isHeading)) && !isMethod) return null;
  if (!labels.some(wordsOf) && kind === "fold" && pattern("action").test(wordsOf(namesOf(control)))) return null;
  const isOfAForm = around(control, "form") && !around(control, isPaging); // its next step
  if (kind === "next" || kind === "number") return isOfAForm ? null : kind;
  const navigation = around(control, NAVIGATION);
  if (kind === "more") return navigation && !around(navigation, MAIN) ? null : kind;
  if (navigation && kind === "fold") return null;
  const main = allIn(document, MAIN).some(isShown);
  return (main ? around(control, MAIN) : !navigation || navigation.matches("[role=tablist]")) ? kind : null;
}

const tabListOf = (tab) => around(tab, "[role=tablist]") ?? parentOf(tab);
const isChosen = (tab) => tab.matches("[aria-selected=true], .active:not([aria-selected])");

function controlsIn(scope) {
  // A plain element with a script's listener shows that it is a control only by its cursor.
  const plain = allIn(scope, ":is(div, span, p):last-child:not(pre *)").filter(
    (node) =>
      !node.firstElementChild &&
      asksForMore(node.textContent) &&
      !around(node, CONTROLS) &&
      getComputedStyle(node).cursor === "pointer",
  );
  const found = [...allIn(scope, CONTROLS), ...plain].map((control) => ({ control, kind: kindOf(control) }));
  return found.filter(({ kind }) => kind);
}

// Finds a control again after the page was drawn anew, by its label.
function trackControl(control, findScope) {
  const labelOf = (each) => labelsOf(each)[0]?.replace(/[^\p{L}\p{N}]/gu, "");
  const label = labelOf(control);
  const byPlace = track(control);
  return () => {
    const found = byPlace();
    if (found === control || (found && labelOf(found) === label)) return found;
    const scope = findScope();
    const alike = scope ? allIn(scope, control.localName).filter((each) => labelOf(each) === label) : [];
    return alike.length === 1 ? alike[0] : null;
  };
}

// What a control says that it opens.
function controlledBy(control) {
  const root = control.getRootNode();
  const targets = ["data-bs-target", "data-target", "href"].map((name) => /^#(.+)/.exec(attribute(control, name))?.[1]);
  const ids = [attribute(control, "aria-controls").split(" ")[0], ...targets].filter(Boolean);
  const named = ids.map((id) => root.getElementById(id) ?? document.getElementById(id)).find(Boolean);
  const panel =
    named ?? (control.id && root.querySelector(`[role=tabpanel][aria-labelledby="${CSS.escape(control.id)}"]`));
  return panel && !holds(panel, control) ? panel : null;
}

let formsAreBarred = false;
function barForms() {
  if (formsAreBarred) return;
  formsAreBarred = true;
  HTMLFormElement.prototype.submit = HTMLFormElement.prototype.requestSubmit = () => {};
  for (const root of [window, ...roots]) {
    root.addEventListener("submit", (event) => (event.preventDefault(), event.stopImmediatePropagation()), true);
  }
  // To some routers, following "#" would mean the home page.
  addEventListener("click", (event) => event.target.closest?.("a[href^='#']") && event.preventDefault());
}

function click(control) {
  barForms();
  const options = {
    bubbles: true,
    cancelable: true,
    composed: true,
    view: window,
    pointerType: "mouse",
    isPrimary: true,
  };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    const Event = type.startsWith("pointer") ? PointerEvent : MouseEvent;
    control.dispatchEvent(new Event(type, { ...options, detail: 1, buttons: type.endsWith("down") ? 1 : 0 }));
  }
}
