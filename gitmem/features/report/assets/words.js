// Which words of a line changed, and folds over what did not.

const TOKEN = /[\u3040-\u9fff]|(?:(?![\u3040-\u9fff])[\p{L}\p{N}\p{M}_])+|\s+|[^]/gu;
const MOST_COMPARISONS = 1_000_000; // past that, all between the common ends counts as changed
const LONG_STRETCH = 160;
const AROUND_A_FOLD = 50;

/** Two forms of a line as stretches: `[same]` or `[was, is]`. */
function stretches(before, after) {
  const [a, b] = [before, after].map((line) => line.match(TOKEN) ?? []);
  const found = [];
  let [i, j] = [0, 0];
  for (const [x, y] of [...commonTokens(a, b), [a.length, b.length]]) {
    if (x > i || y > j) {
      const change = [a.slice(i, x).join(""), b.slice(j, y).join("")];
      // A lone space between two changes would only chop them up.
      if (found.length > 1 && found.at(-1)[0] === " ") {
        found.pop();
        found.push(found.pop().map((text, side) => `${text} ${change[side]}`));
      } else found.push(change);
    }
    if (x < a.length && found.at(-1)?.length === 1) found.at(-1)[0] += a[x];
    else if (x < a.length) found.push([a[x]]);
    [i, j] = [x + 1, y + 1];
  }
  return found;
}

/** The places in both of a longest common subsequence. */
function commonTokens(a, b) {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && a[head] === b[head]) head++;
  while (head + tail < most && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [n, m] = [a.length - head - tail, b.length - head - tail];
  const pairs = Array.from({ length: head }, (_, at) => [at, at]);
  if (n * m <= MOST_COMPARISONS) {
    const longest = Array.from({ length: n + 1 }, () => new Uint16Array(m + 1));
    const isSame = (i, j) => a[head + i] === b[head + j];
    for (let i = n - 1; i >= 0; i--) {
      for (let j = m - 1; j >= 0; j--) {
        longest[i][j] = isSame(i, j)
          ? longest[i + 1][j + 1] + 1
          : Math.max(longest[i + 1][j], longest[i][j + 1]);
      }
    }
    for (let i = 0, j = 0; i < n && j < m; ) {
      if (isSame(i, j)) pairs.push([head + i++, head + j++]);
      else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
      else j++;
    }
  }
  for (let left = tail; left; left--) pairs.push([a.length - left, b.length - left]);
  return pairs;
}

/** The share of the longer form that stayed. */
function likeness(parts) {
  const length = (side) => parts.reduce((sum, part) => sum + part.at(side).length, 0);
  const same = parts.reduce((sum, part) => sum + (part.length === 1 ? part[0].length : 0), 0);
  return same / Math.max(1, length(0), length(-1));
}

/** `tags` are those of the sides to show: "del", "ins" or both. */
function markedWords(parts, tags) {
  return parts.map((part) =>
    part.length === 1
      ? foldedWords(part[0])
      : ["del", "ins"].map((tag, side) => tags.includes(tag) && part[side] && el(tag, part[side])),
  );
}

function foldedWords(text) {
  const letters = [...text];
  if (letters.length < LONG_STRETCH) return text;
  const piece = (start, end) => letters.slice(start, end).join("");
  const middle = piece(AROUND_A_FOLD, -AROUND_A_FOLD);
  const button = fold("⋯", () => el("span", middle));
  button.ariaLabel = "Show the words that stayed the same";
  return [piece(0, AROUND_A_FOLD), button, piece(-AROUND_A_FOLD)];
}

/** A button that gives way to what `draw` makes. */
function fold(label, draw) {
  function onclick({ currentTarget }) {
    const opened = draw();
    currentTarget.replaceWith(opened);
    opened.tabIndex = -1;
    opened.focus({ preventScroll: true });
  }
  return el("button.fold", { onclick }, label);
}
