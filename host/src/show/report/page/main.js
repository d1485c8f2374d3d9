const CAUSE_GROUPS = { failed: "Failed", unverified: "Unverified", warning: "Warnings" };

function tallyView(state) {
  const total = (status) => overview.tasks.filter((task) => task.status === status).length;
  const link = (status) =>
    el(`a.${status}`, { href: toggled("status", status), "aria-current": state.status === status }, el("b", number(total(status))), status);
  return [el("div.counts", STATUSES.map(link)), el("div.share", STATUSES.map((status) => el(`i.${status}`, { "--share": total(status) })))];
}

// Ranks the causes among the tasks that pass the other filters.
function causesView(state) {
  const totals = overview.causes.map((cause, at) => ({ ...cause, at, tasks: 0 }));
  for (const task of matching({ ...state, cause: "" })) for (const at of task.causes) totals[at].tasks++;
  const ranked = totals.filter((cause) => cause.tasks).sort((one, other) => other.tasks - one.tasks);
  return Object.entries(CAUSE_GROUPS).map(([group, title]) => {
    const own = ranked.filter((cause) => cause.group === group);
    const link = ({ at, text, tasks }) => {
      const attributes = { href: toggled("cause", at), title: text, "aria-current": state.cause === String(at), "--share": tasks / own[0].tasks };
      return el("a", attributes, el("span", text), el("b", number(tasks)));
    };
    return own.length > 0 && el(`section.${group}`, el("h2", `${title}, by cause`), el("div", own.slice(0, 100).map(link)));
  });
}

// Replaces the history entry, so that each keystroke doesn't add one.
function change(values) {
  history.replaceState(null, "", addressOf(values));
  render();
}

const kinds = [...new Set(overview.tasks.map((task) => task.kind).filter(Boolean))].sort();
const isSingle = overview.tasks.length === 1;
const grid = new Grid();
const parts = {
  tally: el("div.tally"),
  causes: el("div.causes"),
  search: el("input", { type: "search", placeholder: "Filter tasks", "aria-label": "Filter tasks", oninput: (event) => change({ search: event.target.value }) }),
  kind: el(
    "select",
    { "aria-label": "Kind", hidden: kinds.length < 2, onchange: (event) => change({ kind: event.target.value }) },
    el("option", { value: "" }, "Every kind"),
    kinds.map((kind) => el("option", kind)),
  ),
  shown: el("span.quiet.shown", { role: "status" }),
  detail: el("aside"),
};
let lastFilters;

async function render() {
  const address = location.hash;
  const { task: index, tab, ...filters } = view();
  const task = isSingle ? overview.tasks[0] : overview.tasks[Number(index)];
  const tasks = matching(filters);
  const cleared = `#${new URLSearchParams(index ? { task: index } : {})}`;
  const scrolled = [...parts.causes.querySelectorAll("div")].map((list) => list.scrollTop);
  parts.detail.hidden = !task;
  parts.search.value = filters.search ?? "";
  parts.kind.value = filters.kind ?? "";
  fill(parts.tally, tallyView(filters));
  fill(parts.causes, causesView(filters)).querySelectorAll("div").forEach((list, at) => (list.scrollTop = scrolled[at] ?? 0));
  fill(
    parts.shown,
    `${number(tasks.length)} of ${count(overview.tasks.length, "task")}`,
    Object.keys(filters).length > 0 && el("a", { href: cleared }, "Clear filters"),
  );
  grid.show(tasks, task, lastFilters !== JSON.stringify(filters));
  lastFilters = JSON.stringify(filters);
  const detail = task && (await detailOf(task));
  if (address !== location.hash) return;
  fill(parts.detail, task && detailView(task, detail, Object.hasOwn(TABS, tab) ? tab : "checks"));
}

function onKey(event) {
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  if (isSingle || event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") change({ task: "" });
  else if (event.key === "/") parts.search.focus();
  else if (step) change({ task: (grid.tasks[grid.tasks.indexOf(grid.current) + step] ?? grid.current)?.index ?? "" });
  else return;
  event.preventDefault();
}

const title = isSingle ? overview.tasks[0].name : overview.title;
const key = legend(CHECK_MARKS, { w: "with warnings", n: "not asked for" });
document.title = visible(`${title} · programgen`);
document.body.classList.toggle("single", isSingle);
document.body.append(
  el("header.top", el("div", el("p.quiet", `programgen ${overview.version}`), el("h1", title)), parts.tally),
  el("main", el("div.list", parts.causes, el("div.tools", parts.search, parts.kind, parts.shown), grid.node, key), parts.detail),
);
addEventListener("hashchange", render);
addEventListener("keydown", onKey);
render();
