// The address says what is shown, so links, Back and reloading all work.

const VIEWS = new Map([
  ["overview", showOverview],
  ["timeline", showTimeline],
  ["files", showFiles],
]);

function showOverview(place) {
  fill(byId("overview"), inboxSection(), learnedSection(place));
}

function route() {
  const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const view = VIEWS.has(place.view) ? place.view : "overview";
  const wasHidden = byId(view).hidden;
  const cameFromView = byId(view).parentNode.contains(document.activeElement);
  for (const name of VIEWS.keys()) {
    byId(name).hidden = name !== view;
    byId(`to-${name}`).ariaCurrent = name === view ? "page" : "false";
  }
  beginVisit();
  const { scroll } = visit;
  if (wasHidden) scrollTo(0, 0);
  if (wasHidden && cameFromView) byId(view).focus({ preventScroll: true });
  VIEWS.get(view)(place);
  if (scroll !== undefined) scrollTo(0, scroll);
  keepVisit();
}

function setDark(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").ariaPressed = String(isDark);
}

function onShortcut(event) {
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape" && !byId("files").hidden) closeStory();
  const search = document.querySelector("main > :not([hidden]) [aria-keyshortcuts='/']");
  if (event.key === "/" && search) {
    event.preventDefault();
    search.focus();
  }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setDark(prefersDark.matches));
setDark(prefersDark.matches);
byId("theme").addEventListener("click", () => setDark(byId("theme").ariaPressed !== "true"));
byId("to-left-out")?.addEventListener("click", () => byId("left-out").focus());
byId("made").textContent = dayAndTime(data.made);

const badge = (spec, number) => el(spec, number.toLocaleString("en"));
if (data.waiting) {
  const isUrgent = data.inbox.some((item) => item.urgent);
  byId("to-overview").append(badge(`span.chip.${isUrgent ? "undo" : "outside"}`, data.waiting));
}
byId("to-timeline").append(badge("span.chip.other", data.changes.length));
byId("to-files").append(badge("span.chip.other", data.files.length));

addEventListener("hashchange", route);
addEventListener("keydown", onShortcut);
route();
