// The chart of changes per day. A bar is a button that narrows the timeline to its day.

const FEWEST_DAYS = 14;
const ROOMY_DAYS = 42;
const MOST_DAYS = 182; // a longer history is leafed through
const times = data.changes.map((change) => change.time);
const firstDay = dayOf(times.reduce((a, b) => Math.min(a, b), data.made));
const lastTime = times.reduce((a, b) => Math.max(a, b), data.made);
let daysBack = 0;

/** Noon of each day that the chart shows, oldest first. */
function chartDays() {
  const date = new Date(lastTime * 1000);
  date.setHours(12, 0, 0, 0);
  date.setDate(date.getDate() - daysBack);
  const days = [];
  const fewest = daysBack ? MOST_DAYS : FEWEST_DAYS;
  while (days.length < fewest || (days.length < MOST_DAYS && days.at(-1).key > firstDay)) {
    days.push({ time: date / 1000, key: dayOf(date / 1000) });
    date.setDate(date.getDate() - 1);
  }
  return days.reverse();
}

function dayBar(day, changes, most, isChosen, choose) {
  const label = `${mediumDay(day.time)}: ${count(changes.length, "change")}`;
  const families = groupBy(changes, (change) => familyOf(change.kind));
  const parts = FAMILIES.filter(({ name }) => families.has(name)).map(({ name }) => {
    const part = el(`span.${name}`);
    part.style.height = `${(100 * families.get(name).length) / most}%`;
    return part;
  });
  const attributes = { title: label, "aria-label": label, "aria-pressed": isChosen, tabindex: -1 };
  return el(
    "button.bar",
    { ...attributes, "data-day": day.key, onclick: () => choose(day.key) },
    parts,
  );
}

/** A label for each Monday, or in a long chart for each month, while there is room after it. */
function ticks(days) {
  const isRoomy = days.length <= ROOMY_DAYS;
  return days.slice(0, -Math.ceil(days.length / 8)).map((day, index) => {
    const date = new Date(day.time * 1000);
    if ((isRoomy ? date.getDay() : date.getDate()) !== 1) return null;
    const tick = el("span", isRoomy ? shortDay(day.time) : month(day.time));
    tick.style.left = `${(100 * index) / days.length}%`;
    return tick;
  });
}

function leafButtons(days, redraw) {
  const button = (id, label, step, isPossible) => {
    function onclick() {
      if (!isPossible) return;
      daysBack += step;
      redraw();
      byId(id).focus();
    }
    return el("button.plain", { id, onclick, "aria-disabled": !isPossible }, label);
  };
  const [hasEarlier, hasLater] = [days[0].key > firstDay, daysBack > 0];
  if (!hasEarlier && !hasLater) return null;
  return [
    button("earlier", "‹ Earlier", MOST_DAYS, hasEarlier),
    button("later", "Later ›", -MOST_DAYS, hasLater),
  ];
}

function drawActivity(changes, chosenDay, choose) {
  const focusedDay = document.activeElement.dataset.day;
  const days = chartDays();
  const byDay = groupBy(changes, (change) => change.day);
  const most = Math.max(...days.map((day) => byDay.get(day.key)?.length ?? 0));
  const bars = days.map((day) =>
    dayBar(day, byDay.get(day.key) ?? [], most, day.key === chosenDay, choose),
  );
  const onkeydown = (event) =>
    bars[
      indexAfterKey(event, bars.indexOf(event.target), bars.length, ["ArrowLeft", "ArrowRight"])
    ]?.focus();
  fill(
    byId("activity"),
    el(
      "div.heading",
      el("h2", "Changes per day"),
      el(
        "span.quiet",
        `${briefDay(days[0].time)} to ${briefDay(days.at(-1).time)} · peak ${most.toLocaleString("en")}`,
      ),
      leafButtons(days, () => drawActivity(changes, chosenDay, choose)),
      el(
        "ul.legend.quiet",
        FAMILIES.map((family) => el(`li.${family.name}`, family.label)),
      ),
    ),
    el(
      `div.bars.${days.length > ROOMY_DAYS ? "dense" : "roomy"}`,
      { role: "toolbar", "aria-label": "Days", onkeydown },
      bars,
    ),
    el("div.axis.quiet", ticks(days)),
  );
  const stop = bars.find((bar) => bar.dataset.day === (focusedDay ?? chosenDay)) ?? bars.at(-1);
  stop.tabIndex = 0;
  if (focusedDay) stop.focus({ preventScroll: true });
}
