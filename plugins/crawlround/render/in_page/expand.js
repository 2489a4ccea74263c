// Brings out what lies behind a press or a scroll, and builds a copy of the page that has all of it at once.
// It goes breadth first: if time runs out, every panel has been opened before any panel within a panel.

const MOST_PRESSES_OF_ONE = 100;
const DEEPEST = 6; // panels within panels; a schema may contain itself

const parts = [];
const foundLinks = new Map(); // on the later pages of a pager
let named = []; // the selectors of render.click
let opensAll = true; // render.expand
const pressed = new WeakSet(); // of the controls that render.click names
let address = null; // of the page before anything was pressed
let fail = null; // rejects the crawler's call

const route = () => location.pathname + (/^#!?\/[^?]*/.exec(location.hash) ?? "");
const linksIn = (scope) =>
  allIn(scope, "a[href]")
    .filter(leadsAway)
    .map((link) => [link.href, link]);

// The whole page, or one panel.
class Part {
  constructor(element, spot, outer, reopen) {
    Object.assign(this, { find: track(element), copy: spot, outer, reopen, depth: outer ? outer.depth + 1 : 0 });
    this.isStale = false; // its copy lacks rows that have been gathered
    this.twins = new Map();
    this.hasCopy = false;
  }

  // Copies it anew. What the page has dropped since the last time stays in the copy.
  keep(withShortOnes) {
    const element = this.find();
    this.isStale = false;
    if (!element) return;
    this.twins = new Map();
    const fresh = copyOf(element, this.twins);
    if (this.hasCopy) restoreLost(this.copy, fresh, withShortOnes);
    this.copy.replaceWith(fresh);
    [this.copy, this.hasCopy] = [fresh, true];
  }

  // Its copy takes the place of `spot`. `reopen` shows it again, once this part is showing.
  addPanel(element, spot, reopen) {
    const part = new Part(element, spot, this, reopen);
    part.keep();
    if (!part.hasWork()) return;
    if (part.depth < DEEPEST) parts.push(part);
    else shortfalls.add("depth");
  }

  hasWork() {
    const element = this.find();
    const mayBeList = (node) => scrolls(node) || node.clientHeight > 2 * innerHeight;
    return (
      this.namedControls().length ||
      (opensAll && (controlsIn(element).length || [element, ...allIn(element, "div")].some(mayBeList)))
    );
  }

  async show() {
    await this.outer?.show();
    await this.reopen?.();
    return isShown(this.find());
  }

  namedControls() {
    const all = named.flatMap((selector) => allIn(this.find(), selector));
    return all.filter((control) => isShown(control) && !pressed.has(control));
  }

  controls(...kinds) {
    return this.find() ? controlsIn(this.find()).filter(({ kind }) => kinds.includes(kind)) : [];
  }

  // Presses a control of the live page. Returns the text and the links that are new to `known`.
  async pressFor(kind, control, known) {
    if (!this.hasCopy) this.keep();
    const items = () => {
      const element = this.find();
      if (!element) return [];
      const counts = new Map(); // a list may gain a row that says what another does
      const texts = textsOf(element, (node) => node === control || node.localName === "button" || !isShown(node));
      const numbered = texts.map((text) => `${text}\0${counts.set(text, (counts.get(text) ?? 0) + 1).get(text)}`);
      return [...numbered, ...linksIn(element).map(([href]) => href)];
    };
    const before = items();
    before.forEach((item) => known.add(item));
    const news = () => {
      const after = items();
      const fresh = after.filter((item) => !known.has(item) && !isLoading(item));
      const isTicking =
        after.length <= before.length && fresh.every((item) => item.length < LEAD && item.includes("\0"));
      return isTicking && kind === "more" ? [] : fresh; // as a clock is
    };
    const [path, title] = [route(), document.title];
    const hasNews = await press(kind, control, () => news().join(" "));
    const heading = this.copy.querySelector("h1");
    const isAsItWas = heading
      ? allIn(document, "h1").some((each) => wordsOf(textOf(each)) === wordsOf(textOf(heading)))
      : document.title === title;
    if (route() === path || isAsItWas || kind === "next") return hasNews ? news() : [];
    foundLinks.set(location.href, { text: labelsOf(control)[0] ?? "" });
    await step(
      "back",
      () => history.back(),
      () => (route() === path ? path : ""),
    );
    return [];
  }

  async pressNamed() {
    for (const selector of named) {
      const matches = this.find() ? allIn(this.find(), selector).filter((control) => !pressed.has(control)) : [];
      for (const find of matches.map((control) => trackControl(control, this.find))) {
        const known = new Set();
        const canPress = (control) => isShown(control) && !control.matches(":disabled") && !around(control, submits);
        for (let n = 0; canPress(find()) && this.mayRepeat(n); n++) {
          const [control, before] = [find(), shownTextOf(this.find(), find()).length];
          pressed.add(control);
          const news = await this.pressFor("named", control, known);
          const hasClosed = n && !news.length && this.find() && shownTextOf(this.find(), control).length < before;
          if (hasClosed && canPress(find())) await this.pressFor("named", find(), new Set()); // it was a toggle
          if (news.length || !n) this.keep(true);
          if (!news.length || !this.find() || control.matches("[aria-expanded], [role=tab], input, label")) break;
        }
      }
    }
  }

  mayRepeat(count) {
    if (count >= MOST_PRESSES_OF_ONE) shortfalls.add("endless");
    return count < MOST_PRESSES_OF_ONE;
  }

  // Returns whether anything came.
  async loadMore() {
    let hasGrown = false;
    const known = new Set();
    const spent = new Set(); // by place, since the page may be drawn anew after each press
    for (let n = 0; ; n++) {
      const controls = this.controls("more");
      const place = controls.findIndex(
        ({ control }, index) => !spent.has(control) && !spent.has(`${index} of ${controls.length}`),
      );
      if (place < 0) return hasGrown;
      if (!this.mayRepeat(controls.length > 1 ? n / 4 : n)) return false;
      const { control } = controls[place];
      const isFruitful = (await this.pressFor("more", control, known)).length > 0;
      hasGrown ||= isFruitful;
      if (isFruitful) this.keep();
      else spent.add(control).add(`${place} of ${controls.length}`);
    }
  }

  async grow() {
    await this.pressNamed();
    if (!opensAll || !this.find()) return;
    const hasGrown = await this.scroll(!this.outer);
    // After a first press, many lists load the rest as they are scrolled.
    if (!(await this.loadMore()) && !hasGrown) return;
    for (let n = 1; await this.scroll(false); n++) if (n === STEPS) return void shortfalls.add("scrolls");
  }

  // Returns whether that brought more.
  async scroll(isFirst) {
    if (!this.find()) return false;
    const size = () => (this.find() ? allIn(this.find(), "*").length : 0);
    const before = size();
    const targets = await probe(this.find(), isFirst);
    const hasGrown = size() > before;
    const isVirtual = await gatherRows(targets, this);
    if (hasGrown) this.keep();
    return hasGrown && !isVirtual;
  }

  async openPanels() {
    if (!this.controls("tab", "fold").length) return;
    this.keep();
    const scope = this.find();
    const all = this.controls("tab", "fold").filter(({ control }) => this.twins.has(control));
    const chosen = all.filter(({ kind, control }) => kind === "tab" && isChosen(control));
    const tabPanels = chosen.map(({ control }) => panelOf(control) ?? whatFollows(tabListOf(control))).filter(Boolean);
    const own = all.filter(({ control }) => !tabPanels.some((panel) => panel !== scope && holds(panel, control)));
    for (const each of own) {
      const panelTwin = each.kind === "tab" ? this.twins.get(controlledBy(each.control)) : null;
      Object.assign(each, {
        find: trackControl(each.control, this.find),
        twin: this.twins.get(each.control),
        panelTwin,
      });
      each.group = each.kind === "tab" ? tabListOf(each.control) : each.control;
    }
    const folds = own.filter(({ kind }) => kind === "fold");
    // What lies in an open item of an accordion comes first, since opening another may close it.
    const open = allIn(scope, "[aria-expanded=true]").map((control) => controlledBy(control) ?? whatFollows(control));
    const inOpen = own.filter(({ control }) => open.some((panel) => panel && holds(panel, control)));
    for (const group of new Set([...inOpen, ...own].map((each) => each.group))) {
      const members = own.filter((each) => each.group === group);
      await (members[0].kind === "tab" ? openTabs(this, members) : openFold(this, members[0], folds));
    }
  }

  async followPagers() {
    const known = new Set();
    const spent = new Set();
    for (let n = 0, page = 1; this.find(); n++) {
      const [arrows, numbers] = [this.controls("next"), this.controls("number")].map((all) =>
        all.map(({ control }) => control),
      );
      const choices = arrows.length ? arrows : numbers.filter((control) => numberOn(control) === page + 1);
      const place = choices.findIndex((_, index) => !spent.has(index));
      if (place < 0 || !this.mayRepeat(n)) return;
      const links = new Map(linksIn(this.find()));
      await this.pressFor("next", choices[place], known);
      const fresh = linksIn(this.find() ?? document).filter(([href]) => !links.has(href) && !foundLinks.has(href));
      for (const [href, link] of fresh) foundLinks.set(href, { text: textOf(link), rel: link.rel });
      if (fresh.length) page++;
      else spent.add(place);
    }
  }
}

async function expand() {
  address = document.baseURI;
  parts.push(new Part(document.documentElement, inert.createElement("html"), null, null));
  const withPagers = [];
  for (const part of parts) {
    if (part.outer && !(await part.show())) continue;
    await part.grow();
    const kinds = new Set(opensAll ? part.controls("tab", "fold", "next", "number").map(({ kind }) => kind) : []);
    if (kinds.has("next") || kinds.has("number")) withPagers.push(part);
    if (kinds.has("tab") || kinds.has("fold")) await part.openPanels();
  }
  for (const part of withPagers) if (await part.show()) await part.followPagers(); // last, for they replace the content
}

// The first call starts the work. Each returns what the work needs next, or that it is done.
function advance(given) {
  return new NativePromise((resolve, reject) => {
    report = resolve;
    fail = reject;
    if (resume) return resume(given);
    ({ named, opensAll } = given);
    if (opensAll && given.isScrolledOut && !isAtTheEnd()) shortfalls.add("scrolls");
    expand().then(
      () => report({ shortfalls: [...shortfalls] }),
      (error) => fail(error),
    );
  });
}

// `links` are the addresses that presses would have gone to.
function write(limit, links = []) {
  for (const part of parts) if (part.isStale) part.keep();
  const root = parts[0]?.hasCopy ? parts[0].copy : copyOf(document.documentElement);
  const found = [...foundLinks, ...links.map((href) => [href, { text: "" }])];
  const holder = found.length && (root.querySelector("body") ?? root).appendChild(inert.createElement("nav"));
  for (const [href, { text, rel = "" }] of found) {
    holder.append(Object.assign(inert.createElement("a"), { href, rel, textContent: text }), " ");
  }
  return asHtml(root, address ?? document.baseURI, limit);
}

const leave = () => replaceState(null, "", location.origin + "/?left-by-crawlround");
Object.defineProperty(window, "__crawlround", { value: Object.freeze({ look, scroll, advance, write, leave }) });
