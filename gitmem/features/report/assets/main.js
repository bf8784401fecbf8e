// The address says what is shown, so links, Back and reloading all work.

// Each loads what its view needs, and returns the function that draws it.
const VIEWS = new Map([
  ["overview", () => updateInbox],
  ["review", showReview],
  ["files", showFiles],
  ["timeline", showTimeline],
  ["search", showSearch],
]);
const LISTS = ["overview", "review"]; // these take in changes without moving anything
const POLL_MILLISECONDS = 2000;
let draws = 0;
let isBehind = false; // the view shows what has changed since

/** Returns whether it drew: the reader may have gone on meanwhile. */
async function drawView(isWanted = () => true) {
  const [own, place, view] = [++draws, currentPlace(), currentView()];
  openFolder = folders.find(({ name }) => name === place.folder) ?? openFolder ?? folders[0];
  drawFolderChoice();
  document.body.ariaBusy = "true";
  let draw;
  try {
    draw = await VIEWS.get(view)(place);
  } catch (error) {
    if (own === draws) fail(error);
    return false;
  } finally {
    if (own === draws) document.body.ariaBusy = "false";
  }
  if (own !== draws || !isWanted()) return false;
  byId("failure").hidden = true;
  draw();
  setBehind(false);
  return true;
}

function fail(error) {
  fill(byId("failure"), wordsFor(error)).hidden = false;
}

function drawFolderChoice() {
  for (const select of document.querySelectorAll(".folder-choice select")) {
    const names = folders.map(({ name }) => name);
    if (!isAlike(names, [...select.options].map((option) => option.value))) {
      fill(
        select,
        names.map((value) => el("option", { value }, value)),
      );
    }
    select.value = openFolder?.name;
    select.parentNode.hidden = names.length < 2;
  }
}

async function route() {
  const { view: wanted } = currentPlace();
  const view = VIEWS.has(wanted) ? wanted : "overview";
  const wasHidden = byId(view).hidden;
  const cameFromView = byId(view).parentNode.contains(document.activeElement);
  for (const name of VIEWS.keys()) {
    byId(name).hidden = name !== view;
    byId(`to-${name}`).ariaCurrent = name === view ? "page" : "false";
  }
  beginVisit();
  const before = { ...visit };
  if (wasHidden) scrollTo(0, 0);
  if (wasHidden && cameFromView) byId(view).focus({ preventScroll: true });
  if (await drawView()) returnTo(before);
}

function returnTo({ focus, scroll }) {
  if (focus) restoreFocus(focus);
  if (scroll !== undefined) scrollTo(0, scroll);
  keepVisit();
}

function setBehind(value) {
  isBehind = value;
  byId("behind").hidden = !value;
}

/** Whether drawing the view again would take something from under the pointer or the focus. */
function isInUse() {
  const used = ":is(.line, .change, .item, .bar, a, #story, .correction):is(:hover, :focus-within)";
  return Boolean(byId(currentView()).querySelector(used));
}

/** Take in what has changed. `isAsked` redraws a view even while it is in use. */
async function refresh(isAsked = false) {
  loaded.clear();
  try {
    await loadInbox();
  } catch (error) {
    return fail(error);
  }
  return catchUp(isAsked);
}

async function catchUp(isAsked) {
  if (LISTS.includes(currentView())) return drawView();
  const before = { focus: isAsked && visit.focus, scroll: scrollY };
  const mayDraw = () => isAsked || !isInUse();
  if (mayDraw() && (await drawView(mayDraw))) return isAsked && returnTo(before);
  return setBehind(true);
}

async function poll() {
  isPolling = true;
  try {
    if (!document.hidden) {
      const { stamp } = await fetchPart("stamp");
      if (stamp !== waiting.stamp) await refresh();
      else if (isBehind) await catchUp();
      else [updateInbox, updateReview].forEach((update) => update());
    }
  } catch (error) {
    if (error.code === STOPPED.code) return tell(wordsFor(error));
    waiting.stamp = null;
    fail(error);
  } finally {
    isPolling = false;
  }
  return setTimeout(poll, POLL_MILLISECONDS);
}

function setDark(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").ariaPressed = String(isDark);
}

function onShortcut(event) {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape" && !byId("receipt").hidden) closeReceipt();
  else if (event.key === "Escape" && !byId("files").hidden) closeStory();
  const search = document.querySelector("main > :not([hidden]) [aria-keyshortcuts='/']");
  if (event.key === "/" && search) {
    event.preventDefault();
    search.focus();
  }
  const buttons = event.repeat ? [] : event.target.closest(".entry")?.querySelectorAll("button");
  [...(buttons ?? [])].find((b) => b.getAttribute("aria-keyshortcuts") === event.key)?.click();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setDark(prefersDark.matches));
setDark(prefersDark.matches);
byId("theme").addEventListener("click", () => setDark(byId("theme").ariaPressed !== "true"));
byId("to-left-out")?.addEventListener("click", () => byId("left-out").focus());
byId("behind").addEventListener("click", () => catchUp(true));
if (saved) byId("made").textContent = dayAndTime(saved.made);
for (const select of document.querySelectorAll(".folder-choice select")) {
  select.addEventListener("change", () => {
    keepVisit({}, address({ view: currentView(), folder: select.value }));
    drawView();
  });
}
addEventListener("keydown", onShortcut);

const failure = await loadInbox().catch((error) => error);
addEventListener("hashchange", route);
if (isLive) setTimeout(poll, POLL_MILLISECONDS);
await route();
if (failure) fail(failure);
