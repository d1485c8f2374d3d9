const CAUSE_GROUPS = {
  failed: "Failed, by cause",
  unverified: "Unverified, by cause",
  warning: "Warnings, by cause",
  outlook: "At level full",
  jobs: "In the jobs",
};
const ENTRIES_SHOWN = 6;
const MORE_ENTRIES = 50;

// By section: how many entries the reader has asked for.
const entriesShown = {};

// The first entries, and a button for more. The chosen entry is always among them.
function shortList(section, entries, entryView, isChosen) {
  const asked = entriesShown[section] ?? ENTRIES_SHOWN;
  // The button would take the room of a last entry.
  const most = entries.length === asked + 1 ? entries.length : asked;
  const showMore = () => {
    entriesShown[section] = most + MORE_ENTRIES;
    render();
  };
  return [
    entries.filter((entry, at) => at < most || isChosen(entry)).map(entryView),
    entries.length > most && el("button.more", { onclick: showMore }, `${number(entries.length - most)} more`),
  ];
}

// A link that filters, with a bar for its share of the section's largest count.
const facet = (state, key, value, text, tasks, largest) =>
  el(
    "a.facet",
    { href: toggled(key, value), "aria-current": state[key] === String(value), "--share": tasks / largest },
    el("span", text),
    el("b", number(tasks)),
  );

// Ranks the causes among the tasks that pass the other filters.
function causesView(state) {
  const totals = overview.causes.map((cause, at) => ({ ...cause, at, tasks: 0 }));
  const shown = matching({ ...state, cause: "" });
  const blocked = shown.filter((task) => task.causes.some((at) => overview.causes[at].blocks)).length;
  for (const task of shown) for (const at of task.causes) totals[at].tasks++;
  const ranked = totals.filter((cause) => cause.tasks).sort((one, other) => other.tasks - one.tasks);
  const isChosen = ({ at }) => state.cause === String(at);
  return Object.entries(CAUSE_GROUPS).map(([group, title]) => {
    const own = ranked.filter((cause) => cause.group === group);
    const entry = (cause) => {
      const { at, text, tasks, advice } = cause;
      const hide = () => (location.hash = addressOf({ without: [...listed(state.without), at].join("."), ...(isChosen(cause) && { cause: "" }) }));
      const label = `Hide the tasks with ${text}`;
      return [
        el("div.entry", facet(state, "cause", at, text, tasks, own[0].tasks), el("button.hide", { onclick: hide, title: label, "aria-label": label }, "−")),
        advice && el("p.advice", prose(advice)),
      ];
    };
    const heading = group === "outlook" && blocked ? `${title}, ${count(blocked, "task")} can't pass` : title;
    return own.length > 0 && el(`section.${group}`, el("h2", heading), shortList(group, own, entry, isChosen));
  });
}

function sidebarView(state) {
  const [failed, unverified, ...others] = causesView(state);
  const duplicates = groupsView(state);
  return [failed, unverified, hasMutation && spreadView(state), groups.length ? [duplicates, others] : [others, duplicates]];
}
