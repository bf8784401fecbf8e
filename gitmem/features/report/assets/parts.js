// The pieces that every view uses. The scripts are joined into one module.

const byId = (id) => document.getElementById(id);

// Kinds of change share a colour by what they mean to the owner.
const FAMILIES = [
  { name: "shared", label: "Approved and shared", kinds: ["distill", "review"] },
  { name: "outside", label: "Edited directly", kinds: ["edit", "snapshot", "unknown"] },
  { name: "undo", label: "Undone", kinds: ["rollback", "restore", "forget"] },
  { name: "notes", label: "Session notes", kinds: ["wal", "checkpoint"] },
  { name: "other", label: "Other", kinds: [] },
];
const familyOf = (kind) => (FAMILIES.find((f) => f.kinds.includes(kind)) ?? FAMILIES.at(-1)).name;

/** `el("p.quiet", {id: "x"}, "text")`. A string child is always text, never markup. */
function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else node.setAttribute(name, value);
    }
  }
  return fill(node, ...children);
}

/** Replace a node's children. What is null, false, 0 or empty is left out. */
function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// Words and times

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function timeFormat(options) {
  let format;
  return (seconds) =>
    (format ??= new Intl.DateTimeFormat(undefined, options)).format(seconds * 1000);
}
const clock = timeFormat({ timeStyle: "short" });
const shortDay = timeFormat({ month: "short", day: "numeric" });
const month = timeFormat({ month: "short" });
const monthAndYear = timeFormat({ month: "long", year: "numeric" });
const mediumDay = timeFormat({ dateStyle: "medium" });
const longDay = timeFormat({ dateStyle: "full" });
const dayAndTime = timeFormat({ dateStyle: "medium", timeStyle: "short" });

/** The local day, as 2026-12-25. */
function dayOf(seconds) {
  const date = new Date(seconds * 1000);
  const parts = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
  return parts.map((part) => String(part).padStart(2, "0")).join("-");
}

const isThisYear = (seconds) => dayOf(seconds).slice(0, 4) === dayOf(now()).slice(0, 4);
const briefDay = (seconds) => (isThisYear(seconds) ? shortDay(seconds) : mediumDay(seconds));

const shellWord = (text) => `'${text.replaceAll("'", "'\\''")}'`;
/** A command about the open folder. The live page was started anywhere, so it names that. */
function gitmem(words) {
  if (saved) return `gitmem ${words}`;
  const [, home, rest] = openFolder.name.match(/^(~\/?)?(.*)/s);
  const isPlain = /^[\w./-]*$/.test(rest);
  return `gitmem -C ${home ?? ""}${isPlain ? rest : shellWord(rest)} ${words}`;
}
const withoutBullet = (text) => text.replace(/^\s*[-*+] /, "");

const personOf = (change) => (["agent", "unknown"].includes(change.author) ? null : change.author);

/** The link that gave a line its words: a move or a restore did not. */
const wordingOf = (line) =>
  line.story?.find((step) => !["moved", "restored"].includes(step.action)) ?? line;
const wordedBy = (line) => cited.get(wordingOf(line).change);
const keeperOf = (line) => line.keptBy ?? wordingOf(line).keptBy;

// Pieces

const address = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, v]) => v))}`;
const kindChip = (kind) => el(`span.chip.${familyOf(kind)}`, kind);

const inFolder = (place, folder = openFolder) => address({ ...place, folder: isLive && folder.name });

function fileLink(path, line, folder = openFolder, label = path) {
  const words = [label, line && `:${line}`];
  if (saved && !savedPaths.has(path)) return el("span.path", words);
  return el("a.path", { href: inFolder({ view: "files", path, line }, folder) }, words);
}

/** For a path that starts with its folder's. */
function shownLink(shown, isFile = true, line = 0) {
  const { folder, path } = locate(shown);
  const label = [folder?.top && el("span.quiet", folder.top), path];
  return folder && isFile ? fileLink(path, line, folder, label) : el("span.path", label);
}

function changeLink(change) {
  if (saved && !listedIds.has(change.id)) return el("span.path", change.id);
  return el("a.path", { href: inFolder({ view: "timeline", change: change.id }) }, change.id);
}

/** Whether a person agreed to a change, or kept its line, as far as it is on record. */
function consent(change, keptBy) {
  if (!change) return el("span.chip.outside", "not recorded yet");
  if (keptBy) return el("span.chip.shared", `kept by ${keptBy}`);
  if (change.via === "policy") return el("span.chip.shared", "approved by policy");
  if (change.approver) return el("span.chip.shared", `approved by ${change.approver}`);
  if (change.isImported) return el("span.chip.other", "from your repository");
  if (change.isGiven) return el("span.chip.other", "here before gitmem");
  if (personOf(change)) return el("span.chip.other", `by ${change.author}`);
  if (change.origin === "human-directed") return el("span.chip.other", "asked for by a person");
  return el("span.chip.outside", "no approval");
}

function command(label, text) {
  // Each word is a box, so that no line breaks inside --line or an ID.
  const code = el(
    "code",
    text.split(/( )/).map((word) => (word === " " ? word : el("span", word))),
  );
  const button = el("button", { "aria-label": `Copy: ${label}`, onclick: copy }, "Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
  return el("div.command", el("span.quiet", label), el("div", code, button));
}

/** A long list, drawn a page at a time. `draw` also gets the item before.
 * With a `name`, it is as long again when the reader comes back. */
function paged(items, draw, firstPage, name = null, laterPages = 100) {
  const list = el("div.paged");
  const more = el("button.more", { onclick: () => extend(laterPages, true) });
  let shown = 0;
  function extend(size, takeFocus) {
    const start = list.childElementCount;
    const end = Math.min(items.length, shown + size);
    for (; shown < end; shown++) list.append(...[draw(items[shown], items[shown - 1])].flat());
    more.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    more.hidden = shown === items.length;
    if (takeFocus) {
      if (name) keepVisit({ shown: { ...visit.shown, [name]: shown } });
      list.children[start].tabIndex = -1;
      list.children[start].focus({ preventScroll: true });
    }
  }
  extend(Math.max(firstPage, visit.shown?.[name] ?? 0), false);
  return [list, more];
}

/** The index that an arrow, Home or End leads to, or undefined for any other key. */
function indexAfterKey(event, index, length, [back, forth]) {
  if (event.altKey || event.ctrlKey || event.metaKey) return undefined;
  const next = { [back]: index - 1, [forth]: index + 1, Home: 0, End: length - 1 }[event.key];
  if (next === undefined) return undefined;
  event.preventDefault();
  return Math.max(0, Math.min(length - 1, next));
}
