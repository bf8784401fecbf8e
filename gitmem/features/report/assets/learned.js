// What was learned lately, from whom, and who agreed.

const PERIODS = [7, 30, 365];

/** The shared lines and the entries that stand now and were worded in the last days, newest first. */
function learnedLines(days) {
  const since = data.made - days * 86400;
  const found = [];
  for (const file of data.files) {
    file.lines.forEach((line, index) => {
      const change = wordedBy(line);
      const time = change?.time ?? data.made;
      if (!line.isLayout && (!change?.isGiven || change.isImported) && time >= since) {
        found.push({
          path: file.path,
          number: index + 1,
          text: line.text,
          change,
          time,
          session: change?.session,
        });
      }
    });
  }
  found.push(...data.entries.filter((entry) => entry.time >= since));
  return found.sort((a, b) => b.time - a.time);
}

function learnedSection(place) {
  const body = el("div", { id: "learned" });
  const options = PERIODS.map((days) => el("option", { value: days }, `last ${days} days`));
  const period = el("select", { "aria-label": "Period", onchange }, options);
  period.value = PERIODS.includes(Number(place.days)) ? place.days : PERIODS[0];
  function onchange() {
    keepVisit({}, address({ view: "overview", days: period.value }));
    draw();
  }
  function draw() {
    const lines = learnedLines(Number(period.value));
    const shared = lines.filter((line) => line.path);
    const approved = shared.filter((line) => line.change?.approver).length;
    const sources = groupBy(lines, (line) => line.session ?? "");
    const tally = shared.length
      ? `${count(shared.length, "new line")} in shared memory, ${approved.toLocaleString("en")} with an approval.`
      : "No line of shared memory is that new.";
    const unshared = lines.length - shared.length;
    const more = unshared && ` ${count(unshared, "note")} logged and not shared.`;
    fill(body, el("p.tally", tally, more), paged([...sources], sourceCard, 10, "sources"));
  }
  draw();
  return [el("div.heading", el("h2", "Learned in the"), period), body];
}

function sourceCard([session, lines]) {
  const draw = (line) =>
    el(
      "div.item.learned",
      el("span.prose", withoutBullet(line.text)),
      line.path ? lineLink(line.path, line.number) : el("span.quiet", line.type),
      el("span.quiet", briefDay(line.time)),
      line.path ? consent(line.change) : el("span.chip.notes", "not shared"),
    );
  const source = session
    ? ["From ", el("a", { href: address({ view: "timeline", session }) }, session)]
    : "From no recorded session";
  return el(
    "section.card.source",
    el("h3", source, el("span.quiet", ` · ${count(lines.length, "line")}`)),
    paged(lines, draw, 6, `source ${session}`),
  );
}
