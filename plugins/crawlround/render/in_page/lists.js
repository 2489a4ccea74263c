// Virtual lists hold only the rows in view. Their rows are gathered while their pane is scrolled from top to end.

const STRIDE = 0.75; // of a pane's height, so that each view overlaps the one before
const ROW_NUMBERS = ["aria-rowindex", "aria-posinset", "data-index", "data-rowindex", "data-item-index", "row-index"];

const scrolls = (node) =>
  node.scrollHeight > node.clientHeight + 50 &&
  node.clientHeight > 50 &&
  /auto|scroll/.test(getComputedStyle(node).overflowY);
const paneOf = (node) => around(node, (each) => each !== document.body && scrolls(each)) ?? document.scrollingElement;
const scrollPane = (pane, top) => pane.scrollTo({ top, behavior: "instant" });
const isPlaced = (node) => getComputedStyle(node).position === "absolute";

function isList(node) {
  const rows = childrenOf(node).filter((row) => textOf(row));
  const kinds = rows.map((row) => row.localName + (row.classList[0] ?? ""));
  const isAlike = kinds.filter((kind) => kind === kinds[kinds.length >> 1]).length > Math.max(1, rows.length / 2);
  return isAlike && new Set(rows.map((row) => row.getBoundingClientRect().top)).size > 1;
}

// The list to which an element belongs whose content was replaced.
function listAt(target) {
  const pane = paneOf(target);
  const inPane = (test) => around(target, (node) => node === pane || test(node));
  const placed = inPane((node) => isPlaced(node) && childrenOf(parentOf(node)).filter(isPlaced).length > 2);
  if (placed && placed !== pane) return parentOf(placed);
  for (let node = target; node;) {
    const size = textOf(node).length;
    const bulk = childrenOf(node).find((child) => textOf(child).length > 0.7 * size);
    if (!bulk && isList(node)) return node;
    node = bulk;
  }
  const outer = inPane(isList);
  return outer && isList(outer) ? outer : null;
}

class VirtualList {
  constructor(element) {
    this.find = track(element);
    this.pane = paneOf(element);
    this.rows = [];
    this.inView = [];
  }

  // Rows are known by their number if they have one, or else by their place and text: two may well say the same.
  look() {
    const element = this.find();
    if (!element) return;
    const origin =
      this.pane === document.scrollingElement ? -scrollY : this.pane.getBoundingClientRect().top - this.pane.scrollTop;
    const seen = childrenOf(element).map((node) => {
      const { top, left } = node.getBoundingClientRect();
      const number = ROW_NUMBERS.map((name) => node.getAttribute(name)).find((value) => value !== null);
      return { node, number, top: top - origin, left, text: textOf(node) };
    });
    const shown = seen.filter(({ node }) => isShown(node)).sort((a, b) => a.top - b.top || a.left - b.left);
    const [earlier, known] = [new Set(this.inView), new Map()];
    const isThere = (a, b) => Math.abs(a.top - b.top) < 2 && Math.abs(a.left - b.left) < 2;
    const isNear = (a, b) => Math.abs(a.top - b.top) < this.pane.clientHeight / 3;
    const isSticky = (row) => getComputedStyle(row.node).position === "sticky";
    const tests = [
      (a, b) => a.number !== undefined && a.number === b.number,
      (a, b) => a.number === b.number && a.text === b.text && isThere(a, b),
      (a, b) => a.number === b.number && a.text && a.text === b.text && (isNear(a, b) || isSticky(a)), // measured anew
      (a, b) => a.number === b.number && isThere(a, b), // a placeholder that was filled in
    ];
    for (const test of tests) {
      for (const row of shown.filter((each) => !known.has(each))) {
        const match = [...earlier].find((other) => test(row, other));
        if (match && earlier.delete(match)) known.set(row, match);
      }
    }
    this.inView = shown.map((row) => {
      const old = known.get(row) ?? (row.number && this.rows.find(({ number }) => number === row.number));
      if (old && !row.text) return old;
      const copy = old && old.text === row.text ? old.copy : copyOf(row.node);
      if (!old) this.rows.push(row);
      return Object.assign(old || row, row, { copy });
    });
    const rows = () => this.rows.filter(({ text }) => text);
    if (rows().length > shown.filter(({ text }) => text).length) {
      gatheredRows.set(element, () => rows().map(({ copy }) => copy));
    }
  }
}

// Scrolls the panes in a part of the page to their ends. Returns the elements whose content that replaced.
async function probe(scope, isFirst) {
  const inner = [scope, ...allIn(scope, "*")].filter(
    (node) => scrolls(node) && !node.matches("html, body, pre, textarea"),
  );
  const own = inner.filter((node) => !around(node, NAVIGATION) && !around(node, isOffLimits));
  const toMove = (isFirst ? own : [...own, paneOf(scope)]).filter(
    (pane) => pane.scrollTop < pane.scrollHeight - pane.clientHeight - 1,
  );
  if (!isFirst || !rewritten) rewritten = new Set();
  if (toMove.length)
    await step(
      "scroll",
      () => toMove.forEach((pane) => scrollPane(pane, pane.scrollHeight)),
      () => "",
    );
  const targets = [...rewritten].filter((node) => node?.nodeType === 1 && node.isConnected && holds(scope, node));
  rewritten = null;
  return targets.filter((node) => !around(node, NAVIGATION) && !around(node, isOffLimits));
}

// Returns whether there was a virtual list among the elements.
async function gatherRows(targets, part) {
  let isVirtual = false;
  const lists = [...new Set(targets.slice(-200).map(listAt))].filter(Boolean).map((list) => new VirtualList(list));
  for (const pane of new Set(lists.map((list) => list.pane))) {
    const own = lists.filter((list) => list.pane === pane);
    const shown = () => own.map(({ find }) => (find() ? textOf(find()) : "")).join("");
    const seen = () =>
      own.flatMap(({ find }) => (find() ? textsOf(find()) : []).map((text) => text.replace(/\d+:\d\d/g, "")));
    const atTheEnd = seen();
    await step("scroll", () => scrollPane(pane, 0), shown);
    const atTheTop = new Set(seen());
    if (atTheEnd.every((text) => atTheTop.has(text))) continue; // it only grew
    part.isStale = isVirtual = true; // time may run out at any step
    for (let top = -1; pane.scrollTop > top;) {
      own.forEach((list) => list.look());
      top = pane.scrollTop;
      await step("scroll", () => scrollPane(pane, top + STRIDE * pane.clientHeight), shown);
    }
    own.forEach((list) => list.look());
    part.keep();
  }
  return isVirtual;
}
