// The chart of changes per day. A bar is a button that narrows the timeline to its day.

const FEWEST_DAYS = 14;
const MOST_DAYS = 2200;
const ROOMY_DAYS = 42;

/** Noon of each day from the first change to the report, oldest first. */
function chartDays() {
  const first = data.changes.reduce((time, change) => Math.min(time, change.time), data.made);
  const date = new Date(data.made * 1000);
  date.setHours(12, 0, 0, 0);
  const days = [];
  while (days.length < MOST_DAYS && (days.length < FEWEST_DAYS || days.at(-1).key > dayOf(first))) {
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
  return el("button.bar", { ...attributes, "data-day": day.key, onclick: () => choose(day.key) }, parts);
}

/** A label for each Monday, or in a long chart for each month, while there is room after it. */
function ticks(days) {
  const isRoomy = days.length <= ROOMY_DAYS;
  return days.slice(0, isRoomy ? -Math.ceil(days.length / 8) : -18).map((day, index) => {
    const date = new Date(day.time * 1000);
    if ((isRoomy ? date.getDay() : date.getDate()) !== 1) return null;
    const tick = el("span", isRoomy ? shortDay(day.time) : month(day.time));
    tick.style.left = `${(100 * index) / days.length}%`;
    return tick;
  });
}

function drawActivity(changes, chosenDay, choose) {
  const card = byId("activity");
  const scrolled = card.querySelector(".scroller")?.scrollLeft;
  const focusedDay = document.activeElement.dataset.day;
  const days = chartDays();
  const byDay = groupBy(changes, (change) => change.day);
  const counts = days.map((day) => byDay.get(day.key)?.length ?? 0);
  const most = Math.max(...counts);
  const outside = changes.length - counts.reduce((sum, number) => sum + number);
  const bars = days.map((day) => dayBar(day, byDay.get(day.key) ?? [], most, day.key === chosenDay, choose));
  const onkeydown = (event) =>
    bars[indexAfterKey(event, bars.indexOf(event.target), bars.length, ["ArrowLeft", "ArrowRight"])]?.focus();
  const scroller = el(
    "div.scroller",
    el(
      `div.chart.${days.length > ROOMY_DAYS ? "dense" : "roomy"}`,
      el("div.bars", { role: "toolbar", "aria-label": "Days", onkeydown }, bars),
      el("div.axis.quiet", ticks(days)),
    ),
  );
  fill(
    card,
    el(
      "div.heading",
      el("h2", "Changes per day"),
      el(
        "span.quiet",
        `${briefDay(days[0].time)} to ${briefDay(data.made)}, up to ${most.toLocaleString("en")}`,
        outside && `; ${count(outside, "change")} off the chart`,
      ),
      el("ul.legend.quiet", FAMILIES.map((family) => el(`li.${family.name}`, family.label))),
    ),
    scroller,
  );
  scroller.scrollLeft = scrolled ?? scroller.scrollWidth;
  const stop = bars.find((bar) => bar.dataset.day === (focusedDay ?? chosenDay)) ?? bars.at(-1);
  stop.tabIndex = 0;
  if (focusedDay) stop.focus({ preventScroll: true });
}
