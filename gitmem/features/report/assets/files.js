// A shared file with its blame gutter, and the story of the chosen line.

const LINES_PER_PAGE = 1000;
const ACTIONS = {
  added: "Added",
  reworded: "Reworded",
  moved: "Moved",
  restored: "Restored",
  distilled: "Distilled",
  gathered: "Gathered into a checkpoint",
  logged: "Logged",
};
let openFile = null;

byId("find-file").addEventListener("input", () => {
  keepVisit({ find: byId("find-file").value });
  drawFileList();
});
byId("file-list").addEventListener("keydown", (event) => {
  const links = [...byId("file-list").querySelectorAll("a, .more:not([hidden])")];
  const at = links.indexOf(event.target);
  links[indexAfterKey(event, at, links.length, ["ArrowUp", "ArrowDown"])]?.focus();
});

function showFiles(place) {
  const file = place.path ? filesByPath.get(place.path) : (openFile ?? data.files[0]);
  if (visit.find !== undefined) byId("find-file").value = visit.find;
  byId("picker").hidden = !data.files.length;
  byId("story").hidden = !file;
  if (!file) {
    const cause = place.path
      ? `This report has no file ${place.path}. It may be deleted, private or not tracked.`
      : "There is no shared file yet.";
    fill(byId("blame"), el("p.pad.quiet", cause));
    openFile = null;
    drawFileList();
    return;
  }
  const number = file.lines[place.line - 1] ? Number(place.line) : 0;
  const hadFocus = byId("file-list").contains(document.activeElement);
  openFile = file;
  drawFileList();
  drawBlame(file, number);
  chooseLine(number);
  if (hadFocus) byId("file-list").querySelector("[aria-current=true]")?.focus();
}

function drawFileList() {
  const wanted = byId("find-file").value.trim().toLowerCase();
  const found = data.files.filter((file) => file.path.toLowerCase().includes(wanted));
  const folderOf = (file) => file?.path.slice(0, file.path.lastIndexOf("/") + 1) ?? "";
  const draw = (file, before) => [
    ...(folderOf(file) === folderOf(before)
      ? []
      : [el("div.folder.quiet", folderOf(file) || "./")]),
    el(
      "a",
      {
        href: address({ view: "files", path: file.path }),
        "aria-current": file === openFile,
        tabindex: -1,
      },
      el("span", file.path.slice(folderOf(file).length)),
      file.waiting.length &&
        el(
          "span.chip.outside",
          { title: count(file.waiting.length, "waiting line") },
          String(file.waiting.length),
        ),
    ),
  ];
  const size = Math.max(40, found.indexOf(openFile) + 1);
  fill(
    byId("file-list"),
    found.length ? paged(found, draw, size) : el("p.quiet", "No file matches."),
  );
  // The list is one stop for Tab, however many files it has.
  const list = byId("file-list");
  for (const button of list.querySelectorAll(".more")) button.tabIndex = -1;
  (list.querySelector("[aria-current=true]") ?? list.querySelector("a"))?.setAttribute(
    "tabindex",
    0,
  );
}

const paintOf = (change) => (change?.isGiven ? "other" : familyOf(change?.kind ?? "edit"));

function gutter(change) {
  if (!change) return el("span.gutter", el("span", "now"), el("span", "not recorded"));
  const who = change.approver ? `✓ ${change.approver}` : personOf(change);
  return el(
    "span.gutter",
    { title: [change.kind, dayAndTime(change.time), change.session].filter(Boolean).join(" · ") },
    el("span", briefDay(change.time)),
    el("span", change.kind),
    el("span.who", who),
  );
}

function drawBlame(file, chosen) {
  const waiting = new Set(file.waiting);
  const draw = (index) => {
    const line = file.lines[index];
    const change = cited.get(line.change);
    const isRunOn = index > 0 && file.lines[index - 1].change === line.change;
    const row = el(
      `div.line.${paintOf(change)}`,
      { role: "option", tabindex: -1, "aria-selected": false, "data-line": index + 1 },
      isRunOn ? el("span.gutter") : gutter(change),
      el("span.number", String(index + 1)),
      el(
        "span.text",
        line.text,
        waiting.has(index + 1) && [" ", el("span.chip.outside", "waiting")],
      ),
    );
    row.classList.toggle("starts", !isRunOn);
    return row;
  };
  const [list, more] = paged(
    [...file.lines.keys()],
    draw,
    chosen + LINES_PER_PAGE,
    "lines",
    LINES_PER_PAGE,
  );
  const hasOldLines = file.lines.some(
    (line) => line.change && !isThisYear(cited.get(line.change).time),
  );
  list.classList.toggle("with-years", hasOldLines);
  list.role = "listbox";
  list.ariaLabel = `Lines of ${file.path}`;
  const numberAt = (event) => Number(event.target.closest(".line")?.dataset.line ?? 0);
  list.addEventListener("click", (event) => chooseLine(numberAt(event)));
  list.addEventListener("keydown", (event) => {
    const index = numberAt(event) - 1;
    const next = indexAfterKey(event, index, list.childElementCount, ["ArrowUp", "ArrowDown"]);
    if (next !== undefined) chooseLine(next + 1);
    else if (event.key === "Enter") chooseLine(index + 1);
  });
  const size = el("span.quiet", count(file.lines.length, "line"));
  fill(byId("blame"), el("div.heading", el("h2.path", file.path), size), list, more);
}

/** Line 0 is none. The list is one stop for Tab: the chosen line, or else the first. */
function chooseLine(number) {
  const rows = byId("blame").querySelectorAll(".line");
  for (const row of byId("blame").querySelectorAll(".line[tabindex='0']")) {
    row.tabIndex = -1;
    row.ariaSelected = "false";
  }
  const row = rows[Math.max(0, number - 1)];
  if (row) row.tabIndex = 0;
  keepVisit({}, address({ view: "files", path: openFile.path, line: number }));
  byId("story").classList.toggle("idle", !number);
  if (!number) {
    fill(
      byId("story"),
      el(
        "p.quiet",
        "Choose a line to see where it came from and how to take it back. ↑ and ↓ move between lines.",
      ),
    );
    return;
  }
  row.ariaSelected = "true";
  drawStory(openFile, number);
  row.focus({ preventScroll: true });
  row.scrollIntoView({ block: "nearest" });
}

function closeStory() {
  const row = byId("blame").querySelector("[aria-selected=true]");
  if (!row) return;
  chooseLine(0);
  row.focus({ preventScroll: true });
}

function drawStory(file, number) {
  const line = file.lines[number - 1];
  const place = `${file.word}:${number}`;
  const isBlank = !line.text.trim();
  const hasStory = !isBlank && !file.isWhole;
  fill(
    byId("story"),
    el(
      "div.heading",
      el("h2", `Why line ${number} is here`),
      el("button", { onclick: closeStory }, "Close"),
    ),
    el("blockquote", isBlank ? "(a blank line)" : line.text),
    el("ol.chain", (line.story ?? [{ change: line.change }]).map(storyLink)),
    file.isWhole && command("This file changes whole. Its versions", `gitmem log --path ${file.word}`),
    hasStory && undoCommand(line, place),
    hasStory &&
      command(
        line.story ? "Look in the transcripts too" : "The earlier story is left out. To see it",
        `gitmem why ${place}`,
      ),
  );
}

/** The line is named by its text, which still means this line after the file has shifted. */
function undoCommand(line, place) {
  const change = wordedBy(line);
  const named = change && (line.story || change.kind === "distill") ? `${change.id} ` : "";
  const text = shellWord(`:${line.text.trim()}`);
  return command("Undo this line's last change", `gitmem rollback ${named}--line ${place}${text}`);
}

function storyLink(link) {
  const change = cited.get(link.change);
  const isShared = !["wal", "checkpoint", "rollback", "restore"].includes(change?.kind);
  return el(
    `li.${paintOf(change)}`,
    el(
      "p",
      el("b", ACTIONS[link.action] ?? "Last changed"),
      " ",
      link.isInferred && el("span.chip.other", { title: "Judged by likeness of text" }, "inferred"),
      " ",
      isShared && consent(change),
    ),
    change && [
      el("p.quiet", dayAndTime(change.time), change.via && ` · via ${change.via}`),
      el("p.quiet", `Session ${change.session ?? "unknown"}`),
      el("p.quiet", `${change.kind} `, changeLink(change)),
    ],
    link.path &&
      el("blockquote", el("span.quiet", link.path), link.text ?? "(another session's notes)"),
  );
}
