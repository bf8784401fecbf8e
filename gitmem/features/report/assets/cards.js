// The list of cards that the inbox and review share, and the rulings on them.

const CARDS_PER_PAGE = 50;

/** Keeps `node` showing the entries that it is given, each with an `id` and a `draw`.
 *
 * No card changes its place or its size at or above the pointer or the focus. There, one that has
 * gone is only dimmed, and what is new comes below. A receipt stays where its card was. */
function cardList(node, reload) {
  const list = el("ol.cards");
  const more = el("button.more", { onclick: showMore });
  fill(node, list, more);
  let [entries, room] = [[], CARDS_PER_PAGE];

  function showMore() {
    const last = list.lastElementChild;
    room += CARDS_PER_PAGE;
    update();
    last.nextElementSibling?.firstChild.focus();
  }

  function draw(row, entry) {
    row.entry = entry;
    row.className = "";
    return fill(row, entry.draw(entry, (...given) => rule(row, ...given)));
  }

  function update(newer = entries) {
    entries = newer;
    const ranks = new Map(entries.map((entry, rank) => [entry.id, rank]));
    const rows = [...list.children];
    const held = rows.findLastIndex((row) => row.matches(":hover, :focus-within, .busy"));
    rows.forEach((row, at) => {
      const entry = entries[ranks.get(row.entry.id)];
      const isReceipt = row.matches(".ruled");
      if (at <= held || row.matches(".refused")) row.classList.toggle("gone", !entry && !isReceipt);
      else if (!entry && !isReceipt) row.remove();
      else if (entry && (isReceipt || !isAlike(entry, row.entry))) draw(row, entry);
      else row.classList.remove("gone");
    });
    const present = new Set(rows.map((row) => row.entry.id));
    const free = rows.slice(held + 1).filter((row) => row.isConnected);
    entries.slice(0, room).forEach((entry, rank) => {
      if (present.has(entry.id)) return;
      const next = free.find((row) => ranks.get(row.entry.id) > rank);
      list.insertBefore(draw(el("li"), entry), next ?? null);
    });
    const left = entries.slice(room).filter((entry) => !present.has(entry.id)).length;
    more.textContent = `Show more (${left.toLocaleString("en")} left)`;
    more.hidden = !left;
  }

  /** The result, or nothing after a refusal, which the card then shows. */
  async function attempt(row, name, given, insist) {
    if (row.matches(".busy")) return null;
    row.classList.add("busy");
    try {
      const result = await act(name, given);
      if (result.changes.length) return result;
      say(row, notesOf(result).join(" ") || "There was nothing left to change.");
    } catch (error) {
      say(row, wordsFor(error), needsHost(error) && [" ", anyway(insist)]);
    } finally {
      row.classList.remove("busy");
    }
    refresh();
    return null;
  }

  function say(row, ...words) {
    row.querySelector(".problem")?.remove();
    row.firstChild.append(el("p.problem", { role: "alert" }, words));
    row.classList.add("refused");
  }

  async function rule(row, name, done, wayBack, direct = "") {
    const insist = () => rule(row, name, done, wayBack, "yes");
    const result = await attempt(row, name, { id: row.entry.id, direct }, insist);
    if (!result) return;
    const hadFocus = row.matches(":focus-within") || document.activeElement === document.body;
    const back = el("button.plain", { onclick: () => takeBack(row, wayBack, result) }, "Take back");
    row.className = "ruled";
    fill(
      row,
      el(
        "section.card.receipt",
        { tabindex: -1 },
        el("p", { role: "status" }, el("b", done), " ", row.entry.title),
        back,
        notesOf(result).map((note) => el("p.problem", note)),
      ),
    );
    entries = entries.filter((entry) => entry.id !== row.entry.id);
    reload(row.entry.id);
    if (!hadFocus) return;
    update();
    const rows = [...list.children];
    const at = rows.indexOf(row);
    const isOpen = (other) => !other.matches(".gone") && other.querySelector("[data-action]");
    const next = rows.slice(at).find(isOpen) ?? rows.find(isOpen);
    // An item that lacks this button gets the focus itself, so that Enter does nothing else.
    (next?.querySelector(`[data-action=${name}]`) ?? next?.firstChild ?? row.firstChild).focus({
      preventScroll: true,
    });
    (next ?? row).scrollIntoView({ block: "nearest" });
  }

  async function takeBack(row, name, ruling, direct = "") {
    const insist = () => takeBack(row, name, ruling, "yes");
    const result = await attempt(row, name, { change: ruling.changes[0], direct }, insist);
    if (!result) return;
    row.classList.add("busy"); // the inbox is worked out anew, which a long history makes slow
    await refresh();
    row.classList.remove("busy");
    const entry = entries.find(({ id }) => id === row.entry.id);
    if (entry) draw(row, entry);
    else {
      const words = "Its file has changed since, so what is left of it is listed anew.";
      fill(row.firstChild, el("p", el("b", "Taken back"), " ", row.entry.title, ". ", words));
    }
    row.firstChild.focus();
  }

  return update;
}

const isAlike = (one, other) => one === other || JSON.stringify(one) === JSON.stringify(other);

function card(family, { chip, title, summary, kind }, body, actions) {
  return el(
    `section.card.entry.${family}`,
    { tabindex: -1, "data-kind": kind },
    el("header", el("h3", el("span.chip", chip), " ", title), summary && el("p.quiet", summary)),
    el("div.lines", body),
    actions,
  );
}

/** Buttons on the live page, and commands to copy on the saved one. */
function rulings(choices, commands, rule) {
  const offered = choices.filter(({ name }) => commands[name]);
  if (!offered.length) return null;
  if (saved) return el("div.rulings", offered.map(({ name, label }) => command(label, commands[name])));
  const button = ({ name, label, done, wayBack = "reopen", isMain }) =>
    el(
      isMain ? "button.main" : "button",
      {
        "data-action": name,
        "aria-keyshortcuts": name[0],
        title: `Key: ${name[0]}`,
        // The next card takes this one's place, so a double click or a held key would reach it.
        onclick: (event) => event.detail < 2 && rule(name, done, wayBack),
        onkeydown: (event) => event.repeat && event.key === "Enter" && event.preventDefault(),
      },
      label,
    );
  return el("div.buttons", offered.map(button));
}

function saidRow([sign, text, old]) {
  const [line, before] = [text, old ?? ""].map(withoutBullet);
  const words = line === before ? stretches(old, text) : old && stretches(before, line);
  return el(
    { "+": "div.said.added", "-": "div.said.removed" }[sign] ?? "div.said.changed",
    el("span.sign", sign),
    el("span.text", old ? markedWords(words, ["del", "ins"]) : line),
  );
}

/** `title` is the card's, which names a lone file already. */
function changedFiles({ id, files }, title, firstRows) {
  const draw = (file) =>
    el(
      "div.changed-file",
      file.path !== title && el("p", shownLink(file.path)),
      paged(file.rows, saidRow, firstRows, `lines ${id} ${file.path}`),
    );
  return paged(files, draw, firstRows, `files ${id}`);
}

const noticeEntry = (family, chip, title, summary) => ({
  id: `${title} ${summary}`,
  draw: () => card(family, { chip, title, summary, kind: "notice" }),
});

const problemEntries = (part) =>
  (part.problems ?? []).map((words) => noticeEntry("outside", "Notice", "", words));
