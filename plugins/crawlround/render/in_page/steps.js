// Expanding goes in steps. The crawler grants each one, and says when the requests that it caused have been answered.

const LONGEST_UNREST = 600; // ms after its last request, at which a page that goes on changing is taken as it is
const IN_VAIN = 2; // waits for timers that brought nothing, after which they are taken for animations

let report = null; // answers the crawler's call
let resume = null; // hands its next call to the waiting step

const ask = (message) =>
  new NativePromise((answered) => {
    resume = answered;
    report(message);
  });

const waitsInVain = {};
let requests = null; // a number that changes with each request
let failures = 0; // of the requests since the last step, those that were withheld or failed

async function comeToRest(since) {
  for (let isQuiet = false; !isQuiet && now() - since < LONGEST_UNREST;) {
    const before = changes;
    await frame();
    const network = await ask({ wants: "answers" });
    isQuiet = changes === before && network.requests === requests;
    if (network.requests !== requests) since = now();
    ({ requests, failures } = network);
  }
}

// Does something to the page and waits for the result. `result` gives, as text, what has come of it so far.
async function step(kind, act, result) {
  ({ requests } = await ask({ wants: kind === "scroll" ? "scroll" : "press" }));
  const older = new Set(timers);
  act();
  await null; // what it changed at once is no sign of unrest
  await comeToRest(now());
  const first = result();
  const hasTimers = () => [...timers].some((id) => !older.has(id));
  const isPending = (text) => (kind !== "scroll" && !text) || isLoading(text);
  if (!isPending(first) && (!hasTimers() || waitsInVain[kind] >= IN_VAIN)) return;
  const isWorthWaiting = () => isPending(result()) || !(waitsInVain[kind] >= IN_VAIN);
  for (const until = now() + LONGEST_TIMER; hasTimers() && now() < until && isWorthWaiting();) {
    await pause(25);
    await comeToRest(now());
  }
  if (!isPending(first)) waitsInVain[kind] = result() === first ? (waitsInVain[kind] ?? 0) + 1 : -Infinity;
}

const shortfalls = new Set(); // why the page is not whole; expansion.py has the words for each

// Returns what has come of it.
async function press(kind, control, result) {
  await step(kind, () => click(control), result);
  const text = result();
  const mayBeAnError = !text || isLoading(text) || (kind === "more" && text.length < LEAD);
  if (!(failures && mayBeAnError)) return text;
  shortfalls.add("request");
  return "";
}
