// What the reader did on this entry of the browser's history: Back and reloading bring it back.
// Filters and the chosen line are in the address; the rest would only clutter a link.

history.scrollRestoration = "manual";
let visit = {};

function beginVisit() {
  visit = { open: [], shown: {}, ...history.state };
}

function keepVisit(changes = {}, url = location.href) {
  Object.assign(visit, changes);
  history.replaceState(visit, "", url);
  byId(`to-${currentView()}`).href = location.hash || "#view=overview";
}

const currentView = () => document.querySelector("main > section:not([hidden])")?.id ?? "overview";
const currentPlace = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// A view is drawn anew on the way back, so the focus is remembered by what its element says.

const FOCUSABLE = "a, button, summary, input, select, .line";
const nameOf = (node) => `${node.tagName} ${node.id || node.name || node.textContent.slice(0, 200)}`;
const namesakes = (name) =>
  [...byId(currentView()).querySelectorAll(FOCUSABLE)].filter((node) => nameOf(node) === name);

function noteFocus({ target }) {
  const node = target.closest?.(FOCUSABLE);
  if (!node?.closest("main > section:not([hidden])")) return;
  visit.focus = [nameOf(node), namesakes(nameOf(node)).indexOf(node)];
}

function restoreFocus([name, nth] = visit.focus ?? []) {
  namesakes(name)[nth]?.focus({ preventScroll: true });
  const view = byId(currentView());
  if (!view.contains(document.activeElement)) view.focus({ preventScroll: true });
}
addEventListener("focusin", noteFocus);
addEventListener("click", noteFocus, { capture: true }); // Safari gives a clicked link no focus

let scrollTimer;
function keepScroll() {
  clearTimeout(scrollTimer);
  keepVisit({ scroll: scrollY });
}
addEventListener("scroll", () => {
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(keepScroll, 150); // browsers limit how often history may change
});
addEventListener("click", keepScroll, { capture: true });
addEventListener("beforeunload", keepScroll);
addEventListener("popstate", () => clearTimeout(scrollTimer));
