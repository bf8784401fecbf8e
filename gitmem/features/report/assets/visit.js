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

const currentView = () => document.querySelector("main > section:not([hidden])").id;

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
