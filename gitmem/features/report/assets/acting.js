// The buttons outside the two lists. Each acts at once, and leaves a receipt with a way back.

const STALE = ["unknown-item", "stale-item", "stale-finding", "already-ruled", "stale-line"];

// OpenClaw stops trusting some files once another program has written them.
const needsHost = (error) => error.code === "openclaw-trust";
const anyway = (onclick) => el("button", { onclick }, "Write it anyway");

function wordsFor(error) {
  if (needsHost(error)) return `${error.message} Send /gitmem in its chat to do this safely.`;
  if (!STALE.includes(error.code)) return `${error.message} ${error.hint ?? ""}`.trim();
  return "Nothing was done: this has changed since, or was ruled on elsewhere.";
}

/** A folder that is left out has its own card, and every action would repeat that. */
const notesOf = (result) => result.notes.filter((note) => !waiting.problems?.includes(note));

function tell(words, ...buttons) {
  const close = el("button", { onclick: closeReceipt }, "Close");
  const hadFocus = byId("receipt").contains(document.activeElement);
  fill(byId("receipt"), el("p", words), buttons, close).hidden = false;
  if (hadFocus) byId("receipt").focus();
}

function closeReceipt() {
  const hadFocus = byId("receipt").contains(document.activeElement);
  byId("receipt").hidden = true;
  if (hadFocus) restoreFocus();
}

let isActing = false;

/** `steps` are pairs of an action and its fields. Without `canTakeBack` they take one back. */
async function actAndTell(steps, done, canTakeBack = true) {
  if (isActing) return;
  isActing = true;
  const [changes, paths, notes] = [[], [], []];
  const refused = [];
  for (const [name, given] of steps) {
    try {
      const result = await act(name, given);
      changes.push(...result.changes);
      paths.push(...result.paths);
      notes.push(...notesOf(result));
    } catch (error) {
      notes.push(wordsFor(error));
      if (needsHost(error)) refused.push([name, { ...given, direct: "yes" }]);
    }
  }
  isActing = false;
  const where = paths.length > 3 ? count(paths.length, "file") : paths.join(", ");
  if (changes.length) notes.unshift(where ? `${done} in ${where}.` : `${done}.`);
  const back = changes.map((change) => ["rollback", { change }]);
  const onclick = () => actAndTell(back, "Taken back", false);
  await refresh(true);
  tell(
    notes.join(" ") || "There was nothing left to change.",
    canTakeBack && back.length && el("button", { onclick }, "Take back"),
    refused.length && anyway(() => actAndTell(refused, done, canTakeBack)),
  );
  byId("receipt").focus();
}

function actionButton(label, name, given, done) {
  const onclick = () => actAndTell([[name, { folder: openFolder.name, ...given }]], done);
  return el("div.command", el("button", { onclick }, label));
}

/** A correction reaches every folder in which the words stand. */
function correction(words, suggested) {
  const field = (name, value) => el("input", { name, value, autocomplete: "off" });
  const [wrong, right] = [field("words", words), field("to", suggested)];
  const button = el("button.main");
  const label = () => (button.textContent = right.value.trim() ? "Correct" : "Remove those lines");
  function onsubmit(event) {
    event.preventDefault();
    const to = right.value.trim();
    actAndTell([["correct", { words: wrong.value, to }]], to ? "Corrected" : "Removed");
  }
  label();
  return el(
    "details.correction",
    el("summary", "Correct these words everywhere"),
    el(
      "form",
      { onsubmit, oninput: label },
      el("label", "Wrong words", wrong),
      el("label", "Right words", right),
      button,
    ),
  );
}
