// The first view: what waits for the owner, then what was learned, from whom, and who agreed.

const PERIODS = [7, 30, 365];

function showOverview() {
  if (byId("overview").childElementCount) return;
  fill(
    byId("overview"),
    el("h2", "Waiting for you"),
    el("div.attention", alarmsCard(), proposalsCard(), unapprovedCard()),
    learnedSection(),
  );
}

function attentionCard(id, family, number, noun, whenNone, body) {
  return el(
    `section.card.${number ? family : "calm"}`,
    { id },
    el("h3", el("b", number.toLocaleString("en")), ` ${noun}${number === 1 ? "" : "s"}`),
    number ? body : el("p.item.quiet", whenNone),
  );
}

function alarmsCard() {
  const draw = (alarm) =>
    el(
      "div.item",
      el("p", el("span.path", alarm.path), el("span.quiet", ` · ${alarm.reason}`)),
      paged(alarm.lost, (text) => el("div.lost", text), 3),
      command("Put the lines back", alarm.restore),
    );
  const body = paged(data.alarms, draw, 2);
  const calm = "No file that this report covers is in alarm.";
  return attentionCard("alarms", "undo", data.alarms.length, "standing alarm", calm, body);
}

function proposalsCard() {
  const entry = (item) =>
    el(
      "li",
      { value: item.n },
      el("span.prose", item.text),
      el("span.quiet", " → ", el("span.path", item.target)),
    );
  const draw = (proposal) =>
    el(
      "div.item",
      el("p.quiet", `${proposal.session} · ${briefDay(proposal.time)}`),
      el("ol", proposal.items.map(entry)),
      command("Approve", proposal.approve),
      el("details", el("summary.quiet", "Or decline"), command("Decline", proposal.decline)),
    );
  const body = paged(data.proposals, draw, 2);
  const calm = "Nothing here waits for a ruling.";
  return attentionCard("proposals", "notes", data.proposals.length, "pending proposal", calm, body);
}

function unapprovedCard() {
  const draw = (line) =>
    el(
      "div.item",
      el("p.prose", withoutBullet(line.text)),
      el(
        "p.quiet",
        lineLink(line.path, line.line),
        ` · ${line.time ? briefDay(line.time) : "not recorded yet"}`,
        line.session && ` · ${line.session}`,
      ),
    );
  const body = paged(data.unapproved, draw, 4);
  const calm = "No curated line lacks an approval or a review.";
  return attentionCard(
    "unapproved",
    "outside",
    data.unapprovedTotal,
    "unapproved line",
    calm,
    body,
  );
}

const withoutBullet = (text) => text.replace(/^\s*[-*+] /, "");

/** The lines that stand in shared memory now and were worded in the last days, newest first. */
function learnedLines(days) {
  const since = data.made - days * 86400;
  const found = [];
  for (const file of data.files) {
    file.lines.forEach((line, index) => {
      const change = wordedBy(line);
      const time = change?.time ?? data.made;
      if (!line.isLayout && !change?.isGiven && time >= since) {
        found.push({ path: file.path, number: index + 1, text: line.text, change, time });
      }
    });
  }
  return found.sort((a, b) => b.time - a.time);
}

function learnedSection() {
  const body = el("div", { id: "learned" });
  const options = PERIODS.map((days) => el("option", { value: days }, `last ${days} days`));
  const period = el("select", { "aria-label": "Period", onchange: draw }, options);
  function draw() {
    const lines = learnedLines(Number(period.value));
    const approved = lines.filter((line) => line.change?.approver).length;
    const sources = groupBy(lines, (line) => line.change?.session ?? "");
    const tally = lines.length
      ? `${count(lines.length, "new line")} in shared memory, ${approved.toLocaleString("en")} with an approval.`
      : "No line of shared memory is that new.";
    fill(body, el("p.tally", tally), paged([...sources], sourceCard, 10));
  }
  draw();
  return [el("div.heading", el("h2", "Learned in the"), period), body];
}

function sourceCard([session, lines]) {
  const draw = (line) =>
    el(
      "div.item.learned",
      el("span.prose", withoutBullet(line.text)),
      lineLink(line.path, line.number),
      el("span.quiet", briefDay(line.time)),
      consent(line.change),
    );
  const source = session
    ? ["From ", el("a", { href: address({ view: "timeline", session }) }, session)]
    : "From no recorded session";
  return el(
    "section.card.source",
    el("h3", source, el("span.quiet", ` · ${count(lines.length, "line")}`)),
    paged(lines, draw, 6),
  );
}
