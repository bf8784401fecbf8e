// Every change, filtered. A change's trailers and diff are drawn when it is opened.

const NO_SESSION = "(none)";
const ROWS_AROUND_A_FOLD = 1;
const MOST_PAIRED = 8; // the added lines in which a removed one is looked for
const controls = [...byId("filters").querySelectorAll("[name]")];
let past = null; // the changes that are loaded, and their texts

for (const control of controls) {
  const day = control.name === "month" ? { day: "" } : {};
  control.addEventListener("input", () =>
    refilter({ ...currentPlace(), change: "", ...day, [control.name]: control.value }),
  );
}
byId("clear").addEventListener("click", () => {
  refilter({});
  byId("timeline").focus({ preventScroll: true });
});

function refilter(wanted) {
  keepVisit({ chartPage: undefined }, inFolder({ ...wanted, view: "timeline" }));
  drawView();
}

/** The start of a month such as 2026-12, or of one that many later. */
function monthStart(key, later = 0) {
  const [year, number] = key.split("-").map(Number);
  return new Date(year, number - 1 + later) / 1000;
}

async function showTimeline(place) {
  const { month: key, change } = place;
  const times = key && { since: monthStart(key), until: monthStart(key, 1) - 1 };
  const part = await load("timeline", { folder: openFolder.name, change, ...times });
  return () => {
    if (part !== past) prepareTimeline(part, place);
    drawTimeline(place);
  };
}

function prepareTimeline(part, place) {
  past = part;
  for (const change of past.changes) change.day = dayOf(change.time);
  const offer = (name, options) => {
    const select = controls.find((control) => control.name === name);
    fill(select, select.options[0], options);
  };
  for (const name of ["session", "kind", "origin"]) {
    const values = new Set(past.changes.map((change) => change[name] ?? NO_SESSION));
    if (place[name]) values.add(place[name]);
    offer(
      name,
      [...values].sort().map((value) => el("option", { value }, value)),
    );
  }
  const [first, last] = past.span.map((time) => dayOf(time).slice(0, 7));
  const months = [];
  for (let back = 0; monthStart(last, back) >= monthStart(first); back--) {
    const start = monthStart(last, back);
    months.push(el("option", { value: dayOf(start).slice(0, 7) }, monthAndYear(start)));
  }
  offer("month", months);
  const paths = new Set(past.changes.flatMap((change) => change.files.map((file) => file.path)));
  fill(
    byId("paths"),
    [...paths].sort().map((value) => el("option", { value })),
  );
}

function drawTimeline(place) {
  for (const control of controls) {
    if (control.value !== (place[control.name] ?? "")) control.value = place[control.name] ?? "";
  }
  const matching = past.changes.filter(matcher(place));
  const listed = matching.filter(
    (c) => (!place.day || c.day === place.day) && (!place.change || c.id === place.change),
  );
  drawActivity(matching, place.day, (day) =>
    refilter({ ...place, change: "", day: day === place.day ? "" : day }),
  );
  const isFiltered = Object.entries(place).some(([name, value]) => !["view", "folder"].includes(name) && value);
  const total = count(past.changes.length, "change");
  byId("matches").textContent = isFiltered
    ? `${listed.length.toLocaleString("en")} of ${total}${place.day ? `, on ${place.day}` : ""}`
    : total;
  if (isLive && past.older) {
    byId("matches").append(`. Choose a month for the ${count(past.older, "older one")}.`);
  }
  byId("clear").hidden = !isFiltered;
  const draw = (change, newer) => [
    ...(change.day === newer?.day ? [] : [el("h3.day", longDay(change.time))]),
    changeRow(change, listed.length === 1),
  ];
  const others = past.changes.filter(matcher({ ...place, text: "" }));
  const unsearched = place.text?.trim() ? others.filter((change) => change.isUnsearched).length : 0;
  const nothing = unsearched
    ? "No change matches in what this page holds."
    : "No change matches.";
  fill(
    byId("changes"),
    listed.length ? paged(listed, draw, 100, "changes") : el("p.card.pad.quiet", nothing),
    unsearched &&
      command(
        `The text of ${count(unsearched, "change")} is not all on this page. To search all`,
        gitmem(`search --history -- ${shellWord(place.text)}`),
      ),
  );
}

function matcher(place) {
  const words = (place.text ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const path = (place.path ?? "").trim().toLowerCase();
  return (change) =>
    ["session", "kind", "origin"].every(
      (name) => !place[name] || place[name] === (change[name] ?? NO_SESSION),
    ) &&
    change.day.startsWith(place.month ?? "") &&
    (!path || change.files.some((file) => file.path.toLowerCase().includes(path))) &&
    words.every((word) => searchable(change).includes(word));
}

const changedLines = ([, , signs, numbers]) =>
  numbers.filter((_, at) => signs[at] !== " ").map((n) => past.texts[n]);

/** A change's own words. The lines around its diff are other changes'. */
function searchable(change) {
  change.searchable ??= [
    `${change.kind}/${change.id}`,
    change.commit,
    change.subject,
    change.author,
    change.cutWords,
    ...change.trailers.map(([, value]) => value),
    ...change.files.flatMap((file) => file.hunks ?? []).flatMap(changedLines),
  ]
    .join("\n")
    .toLowerCase();
  return change.searchable;
}

function lineCounts(files) {
  const sum = (name) => files.reduce((total, file) => total + (file[name] ?? 0), 0);
  if (files.some((file) => !file.hunks)) return el("span.counts");
  return el(
    "span.counts",
    sum("added") && el("ins", `+${sum("added")}`),
    sum("removed") && el("del", `−${sum("removed")}`),
  );
}

function changeRow(change, isOpen) {
  const hasAlarm = change.trailers.some(([name]) => name === "Alarm");
  const shared = ["wal", "checkpoint"].includes(change.kind) ? [] : change.files;
  const path = shared.length === 1 && shared[0].path;
  const undone = change.isUndone && (change.isPartlyUndone ? "partly undone" : "undone");
  const row = el(
    undone === "undone" ? "details.change.undone" : "details.change",
    el(
      "summary",
      el("time.quiet", clock(change.time)),
      kindChip(change.kind),
      el(
        "span.subject",
        el("span", change.subject),
        path && !change.subject.includes(path) && el("span.path.quiet", path),
        change.approver && consent(change),
        undone && el("span.chip.undo", undone),
        hasAlarm && el("span.chip.undo", "alarm"),
      ),
      el("span.session.quiet", change.session),
      lineCounts(change.files),
    ),
  );
  const drawOnce = () => row.childElementCount === 1 && row.append(changeBody(change, undone));
  row.addEventListener("toggle", () => {
    if (!row.isConnected) return;
    drawOnce();
    if (isOpen || row.open === visit.open.includes(change.id)) return;
    const others = visit.open.filter((id) => id !== change.id);
    keepVisit({ open: row.open ? [...others, change.id] : others });
  });
  if (isOpen || visit.open.includes(change.id)) {
    row.open = true;
    drawOnce();
  }
  return row;
}

function changeBody(change, undone) {
  const facts = [
    ["Gitmem-Id", change.id !== change.commit && change.id],
    ["Commit", change.commit],
    ["Author", change.author],
    ["Session-Key", change.session],
    ["Origin", change.origin],
    ...change.trailers,
  ];
  const named = change.id + (change.flag ?? "");
  const hasFiles = change.files.length > 0;
  const isRuling = ["review", "decline"].includes(change.kind) && !hasFiles;
  const isUndo = change.kind === "rollback" && change.approver;
  const canUndo = (hasFiles || isRuling) && !change.isGiven && undone !== "undone";
  const label = isRuling ? "Take this ruling back" : "Undo this change, keeping all that came later";
  const action = isRuling || isUndo ? "reopen" : "rollback";
  return el(
    "div.body",
    paged(change.files, fileDiff, 20),
    change.hidden && el("p.quiet", `${count(change.hidden, "file")} of other sessions not shown.`),
    el(
      "dl",
      facts
        .filter(([, value]) => value)
        .map(([name, value]) => [el("dt.quiet", name), el("dd", value)]),
    ),
    change.isCut &&
      command("Some of this diff is left out. To see all of it", gitmem(`show ${named}`)),
    canUndo &&
      (isLive
        ? actionButton(label, action, { change: change.id }, "Undone")
        : command(label, `gitmem rollback ${named}`)),
  );
}

function fileDiff(file) {
  const isLineless = file.hunks?.length === 0;
  return el(
    "div.diff",
    el(
      "div.heading",
      fileLink(file.path),
      el("span.quiet", file.change, isLineless && "; no line of text differs"),
      lineCounts([file]),
    ),
    file.hunks?.map(hunkRows),
  );
}

/** By a row's index, its words beside those of the row that it replaced, or that replaced it. */
function pairedWords(signs, texts) {
  const paired = new Map();
  for (const run of signs.matchAll(/(-+)\++/g)) {
    const [firstAdded, end] = [run.index + run[1].length, run.index + run[0].length];
    for (let old = run.index, free = firstAdded; old < firstAdded; old++) {
      for (let at = free; at < Math.min(end, free + MOST_PAIRED); at++) {
        const parts = stretches(texts[old], texts[at]);
        if (likeness(parts) < 0.5) continue;
        paired.set(old, parts).set(at, parts);
        free = at + 1;
        break;
      }
    }
  }
  return paired;
}

function hunkRows([before, after, signs, numbers]) {
  const texts = numbers.map((number) => past.texts[number]);
  const paired = pairedWords(signs, texts);
  const rows = texts.map((text, at) => {
    const sign = signs[at];
    const words = paired.has(at) && markedWords(paired.get(at), [sign === "+" ? "ins" : "del"]);
    return el(
      { "+": "div.row.added", "-": "div.row.removed", " ": "div.row.kept" }[sign],
      el("span.number", sign !== "+" && String(before++)),
      el("span.number", sign !== "-" && String(after++)),
      el("span.sign", sign),
      el("span.text", words || (sign === " " ? foldedWords(text) : text)),
    );
  });
  for (const run of [...signs.matchAll(/ {4,}/g)].reverse()) {
    const length = run[0].length - 2 * ROWS_AROUND_A_FOLD;
    const button = fold(count(length, "unchanged line"), () => el("div", hidden));
    const hidden = rows.splice(run.index + ROWS_AROUND_A_FOLD, length, button);
  }
  return el("div.hunk", rows);
}
