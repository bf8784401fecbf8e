// The chart of changes per day. A bar is a button that narrows the timeline to its day.

const FEWEST_DAYS = 14;
const ROOMY_DAYS = 42;
const MOST_DAYS = 182; // a longer history is leafed through

function noonOf(seconds, daysBack = 0) {
  const date = new Date(seconds * 1000);
  date.setHours(12, 0, 0, 0);
  date.setDate(date.getDate() - daysBack);
  return { time: date / 1000, key: dayOf(date / 1000) };
}

/** The chart's pages, newest first. Each ends on a day with changes, and skips idle months. */
function chartPages(changes) {
  const times = changes.map((change) => change.time).sort((a, b) => b - a);
  const pages = [];
  for (const time of times.length ? times : [now()]) {
    if (pages.length && dayOf(time) >= pages.at(-1).limit) pages.at(-1).first = dayOf(time);
    else pages.push({ end: time, first: dayOf(time), limit: noonOf(time, MOST_DAYS - 1).key });
  }
  return pages;
}

/** Noon of each day that a page shows, oldest first. */
function chartDays(page) {
  const days = [];
  while (days.length < FEWEST_DAYS || days.at(-1).key > page.first) {
    days.push(noonOf(page.end, days.length));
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

function leafButtons(number, length, redraw) {
  const button = (id, label, step, isPossible) => {
    function onclick() {
      if (!isPossible) return;
      keepVisit({ chartPage: number + step });
      redraw();
      byId(id).focus();
    }
    return el("button.plain", { id, onclick, "aria-disabled": !isPossible }, label);
  };
  const [hasEarlier, hasLater] = [number < length - 1, number > 0];
  if (!hasEarlier && !hasLater) return null;
  return [button("earlier", "‹ Earlier", 1, hasEarlier), button("later", "Later ›", -1, hasLater)];
}

function drawActivity(changes, chosenDay, choose) {
  const focusedDay = document.activeElement.dataset.day;
  const pages = chartPages(changes);
  const wanted = visit.chartPage ?? pages.findIndex((page) => chosenDay >= page.first);
  const number = pages[wanted] ? wanted : 0;
  const days = chartDays(pages[number]);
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
      leafButtons(number, pages.length, () => drawActivity(changes, chosenDay, choose)),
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
