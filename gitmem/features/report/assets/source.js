// Where the data comes from. The saved page holds all of it; the live page asks for each part.

const saved = JSON.parse(byId("data").textContent);
const isLive = !saved;
const now = () => saved?.made ?? Date.now() / 1000;
const cited = new Map(); // every change that has been loaded, by its ID
const listedIds = new Set(saved?.changes.map((change) => change.id));
const savedPaths = new Set(saved?.paths);
const loaded = new Map();
let folders = [];
let openFolder; // the one that the files, the timeline and what was learned are shown of

const STOPPED = {
  code: "stopped",
  message: "This page's server has stopped.",
  hint: "For a new link, run: gitmem open",
};

function cite(part) {
  for (const change of [...(part.unlisted ?? []), ...(part.changes ?? [])]) {
    cited.set(change.id, change);
  }
  return part;
}
if (saved) cite(saved);

/** Whatever goes wrong is thrown as an error with a `code`, a `message` and a `hint`. */
async function request(path, options) {
  const response = await fetch(path, options).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (answer && !answer.error) return answer;
  const odd = { message: `The server answered ${response?.status}.`, hint: "" };
  const isGone = !response || response.status === 403;
  throw Object.assign(new Error(), answer?.error ?? (isGone ? STOPPED : odd));
}

let isPolling = false; // what the page asks for by itself does not keep the server alive

function fetchPart(name, given = {}) {
  const query = new URLSearchParams(Object.entries(given).filter(([, value]) => value));
  return request(`read/${name}?${query}`, { headers: isPolling ? { "X-Polling": "1" } : {} });
}

/** A part is kept until something changes. The saved data has the fields of every part. */
function load(name, given = {}) {
  if (saved) return Promise.resolve(name === "search" ? savedHits(given.text) : saved);
  const key = JSON.stringify([name, given]);
  if (!loaded.has(key)) {
    loaded.set(key, fetchPart(name, given).then(cite));
    loaded.get(key).catch(() => loaded.delete(key));
  }
  return loaded.get(key);
}

let actionsEnded = 0;

async function act(name, given) {
  try {
    const headers = { "Content-Type": "application/json" };
    return await request(`do/${name}`, { method: "POST", headers, body: JSON.stringify(given) });
  } finally {
    actionsEnded++;
    loaded.clear();
  }
}

/** As `load`, and never from before an action's end: that would bring a ruled item back. */
async function loadCurrent(name) {
  const before = actionsEnded;
  const part = await load(name);
  return before === actionsEnded ? part : loadCurrent(name);
}

/** The folder and the path in it, for a path as the inbox, review and search give it. */
function locate(shown) {
  const holding = folders.filter((folder) => shown.startsWith(folder.top));
  const [folder] = holding.sort((a, b) => b.top.length - a.top.length);
  return { folder, path: shown.slice(folder?.top.length) };
}
