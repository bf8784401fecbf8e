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
let filePaths = [];

byId("find-file").addEventListener("input", () => {
  keepVisit({ find: byId("find-file").value });
  drawFileList();
});
byId("file-list").addEventListener("keydown", (event) => {
  const links = [...byId("file-list").querySelectorAll("a, .more:not([hidden])")];
  const at = links.indexOf(event.target);
  links[indexAfterKey(event, at, links.length, ["ArrowUp", "ArrowDown"])]?.focus();
});

async function showFiles(place) {
  const folder = openFolder.name;
  const { paths } = await load("paths", { folder });
  const path = place.path ?? (paths.includes(openFile?.path) ? openFile.path : paths[0]);
  const { files } = path ? await load("file", { folder, path }) : { files: [] };
  return () => {
    filePaths = paths;
    drawFile(
      place,
      files.find((file) => file.path === path),
    );
  };
}

function drawFile(place, file) {
  if (visit.find !== undefined) byId("find-file").value = visit.find;
  byId("picker").hidden = !filePaths.length && folders.length < 2;
  byId("story").hidden = !file;
  if (!file) {
    const cause = place.path
      ? `This page has no file ${place.path}. It may be deleted, private or not tracked.`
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
  chooseLine(number, !document.activeElement.matches("input, select"));
  if (hadFocus) byId("file-list").querySelector("[aria-current=true]")?.focus();
}

function drawFileList() {
  const wanted = byId("find-file").value.trim().toLowerCase();
  const lines = waitingLines();
  const found = filePaths
    .filter((path) => path.toLowerCase().includes(wanted))
    .map((path) => ({ path, waiting: lines.get(path) ?? [] }));
  const folderOf = (file) => file?.path.slice(0, file.path.lastIndexOf("/") + 1) ?? "";
  const draw = (file, before) => [
    ...(folderOf(file) === folderOf(before)
      ? []
      : [el("div.folder.quiet", folderOf(file) || "./")]),
    el(
      "a",
      {
        href: inFolder({ view: "files", path: file.path }),
        "aria-current": file.path === openFile?.path,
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
  const size = Math.max(40, found.findIndex(({ path }) => path === openFile?.path) + 1);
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

function gutter(change, keptBy) {
  if (!change) return el("span.gutter", el("span", "now"), el("span", "not recorded"));
  const approver = keptBy || change.approver;
  const who = approver ? `✓ ${approver}` : personOf(change);
  return el(
    "span.gutter",
    { title: [change.kind, dayAndTime(change.time), change.session].filter(Boolean).join(" · ") },
    el("span", briefDay(change.time)),
    el("span", change.kind),
    el("span.who", who),
  );
}

function drawBlame(file, chosen) {
  const waits = new Set(waitingLines().get(file.path));
  const draw = (index) => {
    const line = file.lines[index];
    const change = cited.get(line.change);
    const [above, keptBy] = [file.lines[index - 1], keeperOf(line)];
    const isRunOn = Boolean(above) && above.change === line.change && keeperOf(above) === keptBy;
    const row = el(
      `div.line.${keptBy ? "shared" : paintOf(change)}`,
      { role: "option", tabindex: -1, "aria-selected": false, "data-line": index + 1 },
      isRunOn ? el("span.gutter") : gutter(change, keptBy),
      el("span.number", String(index + 1)),
      el(
        "span.text",
        line.text,
        line.text.trim() && waits.has(index + 1) && [" ", el("span.chip.outside", "waiting")],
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
function chooseLine(number, takesFocus = true) {
  const rows = byId("blame").querySelectorAll(".line");
  for (const row of byId("blame").querySelectorAll(".line[tabindex='0']")) {
    row.tabIndex = -1;
    row.ariaSelected = "false";
  }
  const row = rows[Math.max(0, number - 1)];
  if (row) row.tabIndex = 0;
  keepVisit({}, inFolder({ view: "files", path: openFile.path, line: number }));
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
  if (!takesFocus) return;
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
  const isBlank = !line.text.trim();
  const hasStory = !isBlank && !file.isWhole;
  const chain = el("ol.chain");
  const drawChain = () => {
    const links = line.story ?? [{ change: line.change }];
    fill(
      chain,
      links.map((link, at) => storyLink(link, link.keptBy ?? (!at && line.keptBy))),
    );
  };
  drawChain();
  const words = withoutBullet(line.text).trim();
  const isCut = saved && !line.story;
  fill(
    byId("story"),
    el(
      "div.heading",
      el("h2", `Why line ${number} is here`),
      el("button", { onclick: closeStory }, "Close"),
    ),
    el("blockquote", isBlank ? "(a blank line)" : line.text),
    chain,
    file.isWhole &&
      command("This file changes whole. Its versions", gitmem(`log --path ${file.word}`)),
    hasStory && [
      undoLine(file, number),
      isLive && correction(words, words),
      command(
        isCut ? "The earlier story is left out. To see it" : "Look in the transcripts too",
        gitmem(`why ${file.word}:${number}`),
      ),
    ],
  );
  if (isLive && hasStory && !line.story) traceLater(file, number, chain, drawChain);
}

/** A file comes with the stories that were quick to tell. Another is asked for once it is read. */
function traceLater(file, number, chain, drawChain) {
  const given = { folder: openFolder.name, path: file.path, line: number };
  chain.ariaBusy = "true";
  setTimeout(async () => {
    if (!chain.isConnected) return;
    const traced = (await load("file", given).catch(fail))?.files[0];
    if (traced?.blob === file.blob) file.lines[number - 1].story = traced.lines[number - 1].story;
    chain.ariaBusy = "false";
    drawChain();
  }, TYPING_PAUSE);
}

/** Its change and its text still mean this line after the file has shifted. But they cannot tell
 * equal lines apart, so such a line is named in this version of the file, and in no other. */
function undoLine(file, number) {
  const label = "Undo this line's last change";
  const pinned = `${number}@${file.blob}`;
  if (isLive) return actionButton(label, "undo-line", { line: `${file.place}:${pinned}` }, "Undone");
  const line = file.lines[number - 1];
  const plain = ({ text }) => text.trim().split(/\s+/).join(" ").toLowerCase();
  const own = plain(line);
  const standsTwice = file.lines.some((other) => other !== line && plain(other).includes(own));
  const change = wordedBy(line);
  if (standsTwice || !change || !(line.story || change.kind === "distill")) {
    return command(label, `gitmem rollback --line ${file.word}:${pinned}`);
  }
  const text = shellWord(`:${line.text.trim()}`);
  return command(label, `gitmem rollback ${change.id} --line ${file.word}:${number}${text}`);
}

function storyLink(link, keptBy) {
  const change = cited.get(link.change);
  const isShared = !["wal", "checkpoint", "rollback", "restore"].includes(change?.kind);
  return el(
    `li.${keptBy ? "shared" : paintOf(change)}`,
    el(
      "p",
      el("b", ACTIONS[link.action] ?? "Last changed"),
      " ",
      link.isInferred && el("span.chip.other", { title: "Judged by likeness of text" }, "inferred"),
      " ",
      isShared && consent(change, keptBy),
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
