// What waits for the owner, with the commands that settle it.

const PAINTS = { proposal: "notes", held: "notes", notice: "other" };

function inboxSection() {
  const cards = [...data.unwatched.map(unwatchedCard), paged(data.inbox, inboxCard, 12, "inbox")];
  const isCalm = !data.waiting && !data.hiddenItems;
  return [
    el("h2", data.waiting ? `${count(data.waiting, "item")} in your inbox` : "Your inbox"),
    el(
      "div.inbox",
      { id: "inbox" },
      isCalm ? el("p.card.pad.quiet.calm", "Nothing waits for you.") : cards,
      data.hiddenItems && el("p.quiet", `${count(data.hiddenItems, "item")} for others not shown.`),
    ),
  ];
}

function unwatchedCard(file) {
  return el(
    "section.card.undo",
    el("h3", el("span.path", file.path), el("span.quiet", ` is not watched: ${file.reason}.`)),
  );
}

function inboxCard(item) {
  const family = item.urgent ? "undo" : (PAINTS[item.kind] ?? "outside");
  return el(
    `section.card.${family}`,
    { "data-kind": item.kind },
    el(
      "h3",
      item.urgent && [el("span.chip.undo", "urgent"), " "],
      item.title,
      el("span.quiet", ` ${item.summary}`),
    ),
    el(
      "div.item",
      paged(item.files, (file) => changedFile(item, file), 3, `files ${item.id}`),
      item.hint && el("p", item.hint),
      item.isCut && command("Some of its lines are left out. To see them", item.commands.show),
      el(
        "div.rulings",
        item.commands.undo &&
          command(item.kind === "proposal" ? "Decline" : "Undo", item.commands.undo),
        item.commands.keep &&
          command(item.kind === "proposal" ? "Approve" : "Keep", item.commands.keep),
      ),
    ),
  );
}

function changedFile(item, file) {
  const lines = [
    ...file.moved.map((text) => ["~", text]),
    ...file.removed.map((text) => ["-", text]),
    ...file.added.map((text) => ["+", text]),
  ];
  const draw = ([sign, text]) =>
    el(
      { "+": "div.said.added", "-": "div.said.removed", "~": "div.said" }[sign],
      el("span.sign", sign),
      el("span.text", text),
    );
  return el(
    "div.changed-file",
    file.path !== item.title && el("p", fileLink(file.path)),
    paged(lines, draw, 5, `lines ${item.id} ${file.path}`),
  );
}
