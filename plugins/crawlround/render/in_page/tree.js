// The page as it is shown, through shadow roots and slots, and copies of it.

const inert = document.implementation.createHTMLDocument(""); // nothing in it loads or runs
const LEAD = 40; // characters

function shownIn(node) {
  if (node.shadowRoot) return node.shadowRoot.childNodes;
  const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  return assigned.length ? assigned : node.childNodes;
}

const childrenOf = (node) => [...shownIn(node)].filter((child) => child.nodeType === 1);
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null;
const isCode = (node) => node.localName === "style" || (node.localName === "script" && !/json/i.test(node.type));
const squeezed = (text) => text.replace(/\s+/g, " ").trim();

function around(node, test) {
  while (node && !(typeof test === "string" ? node.matches(test) : test(node))) node = parentOf(node);
  return node;
}

const holds = (outer, inner) => Boolean(around(inner, (node) => node === outer));

function allIn(scope, selector) {
  if (roots.length === 1) return [...scope.querySelectorAll(selector)];
  return childrenOf(scope).flatMap((child) => [...(child.matches(selector) ? [child] : []), ...allIn(child, selector)]);
}

function isShown(element) {
  if (!element?.isConnected) return false;
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  return getComputedStyle(element).display === "contents" && isShown(parentOf(element));
}

// Its pieces of text, in order.
function textsOf(node, isLeftOut = () => false, found = []) {
  if (node.nodeType === 3) {
    const text = squeezed(node.data);
    if (text) found.push(text);
  } else if (node.nodeType === 1 && !/^(style|script|noscript)$/.test(node.localName) && !isLeftOut(node)) {
    for (const child of shownIn(node)) textsOf(child, isLeftOut, found);
  }
  return found;
}

const textOf = (node) => textsOf(node).join(" ");
const shownTextOf = (node, but) => textsOf(node, (each) => each === but || !isShown(each)).join(" ");

// Whether `text` goes on from where a shortened one stopped.
function continues(text, short) {
  return short.length > LEAD && text.length > short.length && text.startsWith(short.slice(0, -LEAD / 2));
}

// A function that finds the element again, or what a script has drawn in its place.
function track(element) {
  const way = [];
  for (let node = element, parent; (parent = parentOf(node)); node = parent) {
    way.push({ parent, place: childrenOf(parent).indexOf(node) });
  }
  return () => {
    if (element.isConnected) return element;
    const steps = way.slice(0, way.findIndex(({ parent }) => parent.isConnected) + 1).reverse();
    const found = steps.reduce((node, { place }) => node && childrenOf(node)[place], steps[0]?.parent);
    return found?.localName === element.localName ? found : null;
  };
}

const gatheredRows = new WeakMap(); // for a virtual list, a function that gives copies of all its rows

// `twins` is told each element's copy.
function copyOf(element, twins) {
  const root = inert.importNode(element);
  const waiting = [[element, root]];
  while (waiting.length) {
    const [from, to] = waiting.pop();
    twins?.set(from, to);
    if (gatheredRows.has(from)) {
      for (const row of gatheredRows.get(from)()) to.appendChild(row.cloneNode(true));
      continue;
    }
    for (const child of shownIn(from)) {
      if (child.localName === "noscript") continue;
      const twin = to.appendChild(inert.importNode(child));
      if (child.nodeType === 1 && !isCode(child)) waiting.push([child, twin]);
    }
  }
  return root;
}

// Moves into a newer copy the parts of an older one that the page has since taken away.
function restoreLost(older, newer, withShortOnes) {
  const isPassing = (node) => node.matches("button, [role=button], [role=status], [role=progressbar]");
  const present = new Set(textsOf(newer));
  const restore = (from, to) => {
    let previous = null;
    const counterparts = [...to.children].map((node) => [node, new Set(textsOf(node))]);
    for (const [place, child] of [...from.children].entries()) {
      const texts = textsOf(child, isPassing);
      const stayed = texts.filter((text) => present.has(text));
      const [counterpart] = counterparts.find(([, own]) => stayed.some((text) => own.has(text))) ?? [];
      if (stayed.length) {
        if (counterpart && stayed.length < texts.length) restore(child, counterpart);
        previous = counterpart ?? previous;
        continue;
      }
      const text = texts.join(" ");
      const isCounter = texts.length <= 3 && text.length < LEAD && !withShortOnes; // "Showing 4 of 12"
      if (!text || isCounter || isLoading(text) || counterparts.some(([node]) => continues(textOf(node), text)))
        continue;
      if (previous) previous.after(child);
      else to.insertBefore(child, to.children[place] ?? null);
      previous = child;
    }
  };
  if (textsOf(older, isPassing).some((text) => !present.has(text))) restore(older, newer);
}

// `base` is what its relative links mean: a script may have changed the address.
function asHtml(root, base, limit) {
  const stated = inert.createElement("base");
  stated.setAttribute("href", base.split("#")[0]);
  root.querySelectorAll("base").forEach((other) => other.remove());
  (root.querySelector("head") ?? root).prepend(stated);
  if (window.$docsify) {
    // It writes a link to a heading as "#/page?id=heading", which is no page of its own.
    for (const link of root.querySelectorAll('a[href*="?id="]')) {
      link.setAttribute("href", link.getAttribute("href").replace(/\?id=([^&]*).*/, "#$1"));
    }
  }
  // Swagger UI links to each of its folds as if it were a page.
  root.querySelectorAll('.swagger-ui a[href^="#/"]').forEach((link) => link.removeAttribute("href"));
  return ("<!DOCTYPE html>\n" + root.outerHTML).slice(0, limit).toWellFormed();
}
