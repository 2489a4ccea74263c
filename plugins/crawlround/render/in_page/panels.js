// Opens tabs and folded parts, and puts a copy of each panel under its label. The page may close it again at will.

const MOST_LEVELS = 8; // between a control and the element that holds both it and its panel

// Call it before a press. The function that it returns gives what has appeared or changed beside the control.
function watchBeside(findControl, others) {
  const levels = (count) => {
    const found = [];
    for (let node = findControl(); node && parentOf(node) && found.length < count; node = parentOf(node))
      found.push(node);
    return found;
  };
  const beside = (node) => childrenOf(parentOf(node)).filter((sibling) => sibling !== node);
  const chain = levels(MOST_LEVELS);
  const shared = chain.findIndex(
    (node, level) => level > 1 && others.some((other) => !holds(node, other) && holds(parentOf(node), other)),
  );
  const before = (shared < 0 ? chain : chain.slice(0, shared + 1)).map((node) =>
    beside(node).map((each) => shownTextOf(each)),
  );
  return () => {
    for (const [level, node] of levels(before.length).entries()) {
      const unchanged = [...before[level]];
      const panels = beside(node).filter((sibling) => {
        const text = shownTextOf(sibling);
        const place = unchanged.indexOf(text);
        if (place >= 0) return !unchanged.splice(place, 1);
        // Another item of the accordion has closed.
        return (
          text && !before[level].some((old) => old.length > text.length && old.includes(text.replace(/^\W+|\W+$/g, "")))
        );
      });
      const telling = panels.filter((panel) => /[\p{L}\p{N}]/u.test(shownTextOf(panel)));
      if (telling.length) return { level, panels: telling };
    }
    return { level: 0, panels: [] };
  };
}

const textOfPanels = (panels) =>
  panels
    .map((panel) => shownTextOf(panel))
    .join(" ")
    .trim();

async function openFold(part, { find, twin }, folds) {
  const control = find();
  if (!control || kindOf(control) !== "fold") return;
  const others = folds.map((fold) => fold.control).filter((other) => other !== control && other.isConnected);
  const target = controlledBy(control);
  const isShared = others.some((other) => attribute(other, "aria-controls") === target?.id);
  const [old, changed] = [target && shownTextOf(target), target ? null : watchBeside(find, others)];
  const opened = () => {
    const panel = find() && controlledBy(find());
    return changed ? changed() : { panels: panel && (shownTextOf(panel) !== old || !isShared) ? [panel] : [] };
  };
  if (!(await press("fold", control, () => textOfPanels(opened().panels)))) return;
  const { level, panels } = opened();
  let label = twin;
  for (let n = 0; n < level; n++) label = label.parentElement ?? label;
  const isAmongOthers = folds.some(
    (fold) => fold.twin !== twin && label.contains(fold.twin) && !twin.contains(fold.twin),
  );
  if (isAmongOthers || level === undefined) label = wrapperOf(twin);
  twin.setAttribute("aria-expanded", "true");
  if (find() && wordsOf(textOf(find())) === wordsOf(textOf(twin)) && !twin.querySelector(CONTROLS)) {
    twin.replaceChildren(...copyOf(find()).childNodes); // without the "{...}" that stood for its panel
  }
  const places = panels.map(track);
  const reopen = async () => {
    const isClosed =
      find()?.matches("[aria-expanded=false]") ||
      !(find()?.hasAttribute("aria-expanded") || places.some((each) => isShown(each())));
    const shown = () => textOfPanels(places.map((each) => each()).filter(Boolean));
    if (isClosed && find() && kindOf(find())) await press("fold", find(), shown);
  };
  for (const panel of panels.reverse()) {
    const text = textOf(panel);
    const stale = isShared ? null : (part.twins.get(panel) ?? part.twins.get(target));
    const isStale = (node) => node !== label && (textOf(node) === text || continues(text, textOf(node)));
    const closed = [...(label.parentElement?.children ?? [])];
    const spot =
      stale?.parentNode && !stale.contains(twin)
        ? stale
        : closed
            .slice(Math.max(0, closed.indexOf(label) - 1))
            .slice(0, 3)
            .find(isStale);
    part.addPanel(panel, spot ?? placeholder((node) => label.after(node)), reopen);
  }
}

// The heading or row that holds nothing but the control.
function wrapperOf(twin) {
  const text = textOf(twin);
  let node = twin;
  while (
    node.parentElement?.matches("h1, h2, h3, h4, h5, h6, p, span, dt") ||
    (node.parentElement && node.parentElement.children.length === 1 && textOf(node.parentElement) === text)
  ) {
    node = node.parentElement;
  }
  return node;
}

function placeholder(insert) {
  const node = inert.createElement("div");
  insert(node);
  return node;
}

// The panel that shows for the chosen tab, where the markup says so.
function panelOf(tab) {
  const named = controlledBy(tab);
  if (isShown(named)) return named;
  const list = tabListOf(tab);
  for (let node = list, level = 0; parentOf(node) && level < MOST_LEVELS / 2; node = parentOf(node), level++) {
    const siblings = childrenOf(parentOf(node));
    const later = siblings
      .slice(siblings.indexOf(node) + 1)
      .flatMap((each) => [each, ...allIn(each, "[role=tabpanel], [role=tablist]")]);
    const first = later.find((each) => each.matches("[role=tabpanel], [role=tablist]") && isShown(each));
    if (first) return first.matches("[role=tabpanel]") ? first : null;
  }
  return null;
}

function whatFollows(list) {
  for (let node = list; parentOf(node); node = parentOf(node)) {
    const siblings = childrenOf(parentOf(node));
    const next = siblings.slice(siblings.indexOf(node) + 1).find((each) => shownTextOf(each));
    if (next) return next;
  }
  return null;
}

let tabsNamed = 0;

async function openTabs(part, tabs) {
  const chosen = tabs.find(({ find }) => find() && isChosen(find()));
  const any = (chosen ?? tabs[0]).find();
  if (!any) return;
  const first = panelOf(any) ?? (chosen && whatFollows(tabListOf(any)));
  const firstTwin = part.twins.get(first) ?? chosen?.panelTwin;
  const listTwin = tabs[0].twin.closest("[role=tablist]") ?? tabs[0].twin.parentElement;
  listTwin.setAttribute("role", "tablist");
  const homes = tabs.map(() => inert.createElement("div"));
  if (firstTwin?.parentNode) firstTwin.before(...homes);
  else wrapperOf(listTwin).after(...homes);
  for (const tab of new Set([chosen, ...tabs].filter(Boolean))) {
    const { find, twin, panelTwin } = tab;
    if (!find() || kindOf(find()) !== "tab") continue;
    let shown = () => (first ? [first] : []);
    if (tab !== chosen) {
      const marked = () => (find() && panelOf(find())) || null;
      const [old, changed] = [marked(), marked() ? null : watchBeside(() => find() && tabListOf(find()), [])];
      const oldText = old && shownTextOf(old);
      const isNew = (panel) => !chosen || isChosen(find()) || panel !== old || shownTextOf(panel) !== oldText;
      shown = () => (marked() ? [marked()].filter(isNew) : (changed?.().panels ?? []));
      const isStill = () => marked() && marked() === old && shownTextOf(old) === oldText;
      await press("tab", find(), () => (isStill() ? "" : textOfPanels(shown())));
      if (isStill() && failures) continue;
    }
    const panels = shown();
    if (!panels.length) continue;
    const home = homes[tabs.indexOf(tab)];
    twin.id = `crawlround-tab-${++tabsNamed}`;
    for (const name of ["aria-controls", "href"]) twin.removeAttribute(name);
    home.setAttribute("role", "tabpanel");
    home.setAttribute("aria-labelledby", twin.id);
    (tab === (chosen ?? tabs[0]) ? firstTwin : panelTwin)?.remove();
    const reopen = async () => {
      if (find() && !isChosen(find()) && kindOf(find()))
        await press("tab", find(), () => textOfPanels([panelOf(find()) ?? find()]));
    };
    for (const panel of panels)
      part.addPanel(
        panel,
        placeholder((node) => home.append(node)),
        reopen,
      );
  }
  // A tab that was left alone must not become the label of another's panel.
  for (const twin of listTwin.querySelectorAll("[role=tab][aria-controls]")) {
    if (attribute(twin, "aria-controls") === first?.id) twin.remove();
  }
}
