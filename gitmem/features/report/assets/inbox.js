// What waits for the owner, and the alarm that every view shows.

// By kind: the chip, and for keeping and for undoing, the button and its receipt.
const WORDING = {
  held: ["Held", "Allow", "Allowed", "Decline", "Declined"],
  proposal: ["Proposed", "Approve", "Approved", "Decline", "Declined"],
  removed: ["Removed", "Let go", "Let go", "Put back", "Put back"],
};
const USUAL_WORDING = ["Keep", "Kept", "Undo", "Undone"];
const capital = (word) => word[0].toUpperCase() + word.slice(1);

let waiting = { inbox: [], unwatched: [] };
const updateInbox = cardList(byId("inbox"), (id) => {
  waiting = { ...waiting, inbox: waiting.inbox.filter((item) => item.id !== id) };
  drawCounts();
});

async function loadInbox() {
  waiting = await loadCurrent("inbox");
  folders = waiting.folders;
  const unwatched = ({ path, reason }) =>
    noticeEntry("undo", "Not watched", path, `It is ${reason}.`);
  updateInbox([
    ...problemEntries(waiting),
    ...waiting.unwatched.map(unwatched),
    ...waiting.inbox.map((item) => ({ ...item, draw: inboxCard })),
  ]);
  drawCounts();
}

function drawCounts() {
  const total = waiting.inbox.length + waiting.unwatched.length;
  const urgent = waiting.inbox.filter((item) => item.urgent);
  const alarms = urgent.length + waiting.unwatched.length + (waiting.hiddenAlarms ?? 0);
  const isPartial = waiting.hiddenItems || waiting.problems?.length;
  const calm = isPartial ? "Your inbox" : "Nothing waits for you.";
  byId("inbox-heading").textContent = total ? `${count(total, "item")} in your inbox` : calm;
  fill(
    byId("hidden-items"),
    waiting.hiddenItems && `${count(waiting.hiddenItems, "item")} for other sessions not shown.`,
  );
  fill(byId("inbox-count"), total && total.toLocaleString("en"));
  const first = urgent[0]?.title ?? waiting.unwatched[0]?.path ?? "in another session";
  fill(byId("alarm"), el("b", count(alarms, "alarm")), el("span", ` · ${first}`)).hidden = !alarms;
  if (isLive) {
    byId("reach").textContent = `${count(folders.length, "folder")} on this machine`;
    document.title = total ? `(${total}) gitmem` : "gitmem";
  }
}

function inboxCard(item, rule) {
  const [chip, keep, kept, undo, undone] = WORDING[item.kind] ?? [
    capital(item.kind),
    ...USUAL_WORDING,
  ];
  const isOffer = ["held", "proposal"].includes(item.kind);
  const family = item.urgent ? "undo" : isOffer ? "outside" : item.files.length ? "notes" : "other";
  const rows = item.files.reduce((sum, file) => sum + file.rows.length, 0);
  const whole = () =>
    el(
      "div",
      changedFiles(item, item.title, 200),
      item.isCut && command("Some of its lines are left out. To see them", item.commands.show),
    );
  const head = {
    kind: item.kind,
    chip: item.urgent ? "Urgent" : chip,
    title: item.kind !== "notice" && shownLink(item.title, item.files.length === 1),
    summary: capital(item.summary),
  };
  const preview = el("div.preview", item.preview.map(saidRow));
  const showAll = () => {
    preview.remove();
    return whole();
  };
  return card(
    family,
    head,
    [
      item.preview.length ? [preview, fold(`Show all ${count(rows, "line")}`, showAll)] : whole(),
      item.hint && el("p", item.hint),
    ],
    rulings(
      [
        { name: "keep", label: keep, done: kept, isMain: !isOffer && !item.urgent },
        { name: "undo", label: undo, done: undone, isMain: item.urgent },
      ],
      item.commands,
      rule,
    ),
  );
}

/** The numbers of the lines that wait, by the path in the open folder. */
function waitingLines() {
  const found = new Map();
  for (const file of waiting.inbox.flatMap((item) => item.files)) {
    const { folder, path } = locate(file.path);
    if (folder?.name !== openFolder.name) continue;
    found.set(path, (found.get(path) ?? []).concat(file.waiting));
  }
  return found;
}
