// The lines that hold some words, or without any, what was learned lately and who agreed.

const PERIODS = [7, 30, 365];
const TYPING_PAUSE = 250;
let searchTimer;

function searchAgain() {
  const place = { ...currentPlace(), text: byId("words").value, days: byId("period").value };
  keepVisit({}, address({ ...place, view: "search" }));
  drawView();
}
byId("words").addEventListener("input", () => {
  clearTimeout(searchTimer);
  if (saved) searchAgain();
  else searchTimer = setTimeout(() => currentView() === "search" && searchAgain(), TYPING_PAUSE);
});
byId("period").addEventListener("change", searchAgain);
fill(
  byId("period"),
  PERIODS.map((days) => el("option", { value: days }, `last ${days} days`)),
);

async function showSearch(place) {
  const text = place.text?.trim();
  const days = PERIODS.includes(Number(place.days)) ? Number(place.days) : PERIODS[0];
  const since = Math.floor(now() / 3600) * 3600 - days * 86400;
  if (document.activeElement !== byId("words")) byId("words").value = place.text ?? "";
  byId("period").value = days;
  const part = await (text
    ? load("search", { text })
    : load("learned", { folder: openFolder.name, since }));
  return () => {
    byId("lately").hidden = Boolean(text);
    fill(byId("learned"), text ? hitList(part, text) : learnedList(part, since));
  };
}

/** What the server's search gives, from the lines that the saved page holds. */
function savedHits(text) {
  const words = text.toLowerCase().split(/\s+/);
  const hits = standingLines(saved)
    .filter((line) => words.every((word) => line.text.toLowerCase().includes(word)))
    .map((line) => ({ ...line, time: line.time * 1000, label: !line.path && "not shared" }));
  return { hits };
}

function hitList({ hits, more, isRelated, problems }, text) {
  const draw = (hit) =>
    el(
      "div.item.learned",
      el("span.prose", withoutBullet(hit.text)),
      hit.path ? shownLink(hit.path, Boolean(hit.line), hit.line) : el("span.quiet", hit.type),
      el("span.quiet", hit.time ? briefDay(new Date(hit.time) / 1000) : "now"),
      hit.label && el("span.chip.outside", hit.label),
    );
  const found = count(hits.length, isRelated ? "related line" : "line");
  const tally = more ? `The first ${found}. Add a word to narrow them.` : found;
  return [
    el("p.tally", { role: "status" }, hits.length ? tally : "No line holds these words."),
    problems?.map((words) => el("p.problem", words)),
    hits.length && el("div.card.source", paged(hits, draw, 50, "hits")),
    isLive && hits.some((hit) => hit.line) && correction(text, text),
    saved && command("To search removed lines too", `gitmem search --history -- ${shellWord(text)}`),
  ];
}

/** The shared lines and the entries that stand now, the most lately worded first. */
function standingLines({ files, entries }) {
  const shared = files.flatMap((file) =>
    file.lines.map((line, index) => {
      const change = wordedBy(line);
      return {
        path: file.path,
        line: index + 1,
        text: line.text,
        change,
        keptBy: keeperOf(line),
        time: change?.time ?? now(),
        session: change?.session,
        isGiven: line.isLayout || (change?.isGiven && !change.isImported),
      };
    }),
  );
  return [...shared, ...entries].sort((a, b) => b.time - a.time);
}

function learnedList(part, since) {
  const lines = standingLines(part).filter((line) => !line.isGiven && line.time >= since);
  const shared = lines.filter((line) => line.path);
  const approved = shared.filter((line) => line.change?.approver || line.keptBy).length;
  const tally = shared.length
    ? `${count(shared.length, "new line")} in shared memory, ${approved.toLocaleString("en")} with an approval.`
    : "No line of shared memory is that new.";
  const unshared = lines.length - shared.length;
  return [
    el(
      "p.tally",
      tally,
      unshared && ` ${count(unshared, "note")} logged and not shared.`,
      part.filesLeftOut && ` ${count(part.filesLeftOut, "file")} left out, for want of room.`,
    ),
    paged([...groupBy(lines, (line) => line.session ?? "")], sourceCard, 10, "sources"),
  ];
}

function sourceCard([session, lines]) {
  const draw = (line) =>
    el(
      "div.item.learned",
      el("span.prose", withoutBullet(line.text)),
      line.path ? fileLink(line.path, line.line) : el("span.quiet", line.type),
      el("span.quiet", briefDay(line.time)),
      line.path ? consent(line.change, line.keptBy) : el("span.chip.notes", "not shared"),
    );
  const source = session
    ? ["From ", el("a", { href: inFolder({ view: "timeline", session }) }, session)]
    : "From no recorded session";
  return el(
    "section.card.source",
    el("h3", source, el("span.quiet", ` · ${count(lines.length, "line")}`)),
    paged(lines, draw, 6, `source ${session}`),
  );
}
