// Every change, filtered. A change's trailers and diff are drawn when it is opened.

const NO_SESSION = "(none)";
const controls = [...byId("filters").querySelectorAll("[name]")];
let filters = null;

function prepareTimeline() {
  for (const change of data.changes) change.day = dayOf(change.time);
  for (const select of byId("filters").querySelectorAll("select")) {
    const values = new Set(data.changes.map((change) => change[select.name] ?? NO_SESSION));
    for (const value of [...values].sort()) select.append(el("option", { value }, value));
  }
  const paths = new Set(data.changes.flatMap((change) => change.files.map((file) => file.path)));
  fill(
    byId("paths"),
    [...paths].sort().map((value) => el("option", { value })),
  );
  for (const control of controls) {
    control.addEventListener("input", () =>
      refilter({ ...filters, change: "", [control.name]: control.value }),
    );
  }
  byId("clear").addEventListener("click", () => {
    refilter({});
    byId("timeline").focus({ preventScroll: true });
  });
}

function refilter(wanted) {
  const place = { ...wanted, view: "timeline" };
  keepVisit({ chartPage: undefined }, address(place));
  showTimeline(place);
}

function showTimeline(place) {
  if (!filters) prepareTimeline();
  filters = place;
  for (const control of controls) {
    if (control.value !== (place[control.name] ?? "")) control.value = place[control.name] ?? "";
  }
  const matching = data.changes.filter(matcher(place));
  const listed = matching.filter(
    (c) => (!place.day || c.day === place.day) && (!place.change || c.id === place.change),
  );
  drawActivity(matching, place.day, (day) =>
    refilter({ ...place, change: "", day: day === place.day ? "" : day }),
  );
  const isFiltered = Object.entries(place).some(([name, value]) => name !== "view" && value);
  const total = count(data.changes.length, "change");
  byId("matches").textContent = isFiltered
    ? `${listed.length.toLocaleString("en")} of ${total}${place.day ? `, on ${place.day}` : ""}`
    : total;
  byId("clear").hidden = !isFiltered;
  const draw = (change, newer) => [
    ...(change.day === newer?.day ? [] : [el("h3.day", longDay(change.time))]),
    changeRow(change, listed.length === 1),
  ];
  const others = data.changes.filter(matcher({ ...place, text: "" }));
  const unsearched = place.text?.trim() ? others.filter((change) => change.isUnsearched).length : 0;
  const nothing = unsearched
    ? "No change matches in what this report holds."
    : "No change matches.";
  fill(
    byId("changes"),
    listed.length ? paged(listed, draw, 100, "changes") : el("p.card.pad.quiet", nothing),
    unsearched &&
      command(
        `The text of ${count(unsearched, "change")} is not all in this report. To search all`,
        `gitmem search --history -- ${shellWord(place.text)}`,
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
    (!path || change.files.some((file) => file.path.toLowerCase().includes(path))) &&
    words.every((word) => searchable(change).includes(word));
}

const changedLines = ([, , signs, numbers]) =>
  numbers.filter((_, at) => signs[at] !== " ").map((n) => data.texts[n]);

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

let standing;
/** The changes whose words are still in a shared file. */
const stillStanding = () =>
  (standing ??= new Set(
    data.files.flatMap((file) => file.lines.map((line) => !line.isLayout && wordedBy(line)?.id)),
  ));

function changeRow(change, isOpen) {
  const hasAlarm = change.trailers.some(([name]) => name === "Alarm");
  const shared = change.files.filter((file) => filesByPath.has(file.path));
  const path = shared.length === 1 && shared[0].path;
  const undone = change.isUndone && (stillStanding().has(change.id) ? "partly undone" : "undone");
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
  const canUndo = change.files.length > 0 && !change.isGiven && undone !== "undone";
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
      command("Some of this diff is left out. To see all of it", `gitmem show ${named}`),
    canUndo && command("Undo this change, keeping all that came later", `gitmem rollback ${named}`),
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

function hunkRows([before, after, signs, numbers]) {
  const rows = numbers.map((number, at) => {
    const sign = signs[at];
    return el(
      { "+": "div.added", "-": "div.removed", " ": "div.kept" }[sign],
      el("span.number", sign !== "+" && String(before++)),
      el("span.number", sign !== "-" && String(after++)),
      el("span.sign", sign),
      el("span.text", data.texts[number]),
    );
  });
  return el("div.hunk", rows);
}
