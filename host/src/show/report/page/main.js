function tallyView(state) {
  const total = (status) => overview.tasks.filter((task) => task.status === status).length;
  const link = (status) =>
    el(`a.${total(status) ? status : "idle"}`, { href: toggled("status", status), "aria-current": state.status === status }, el("b", number(total(status))), status);
  return [el("div.counts", STATUSES.map(link)), el("div.share", STATUSES.map((status) => el(`i.${status}`, { "--share": total(status) })))];
}

// Replaces the history entry, so that each keystroke doesn't add one.
function change(values) {
  history.replaceState(null, "", addressOf(values));
  render();
}

const kinds = [...new Set(overview.tasks.map((task) => task.kind).filter(Boolean))].sort();
const isSingle = overview.tasks.length === 1 && !overview.note;
const grid = new Grid();
const parts = {
  tally: el("div.tally"),
  sidebar: el("div.causes"),
  toggle: el("button.toggle", { onclick: () => document.body.classList.toggle("filtering") }, "Filters"),
  search: el("input", { type: "search", placeholder: "Search", "aria-label": "Search tasks", oninput: (event) => change({ search: event.target.value }) }),
  kind: el(
    "select",
    { "aria-label": "Kind", hidden: kinds.length < 2, onchange: (event) => change({ kind: event.target.value }) },
    el("option", { value: "" }, "Every kind"),
    kinds.map((kind) => el("option", kind)),
  ),
  shown: el("span.quiet.shown", { role: "status" }),
  export: el("button.export", { onclick: () => exportCsv(grid.tasks), title: "Save the listed tasks" }, "Export CSV"),
  chips: el("div.chips"),
  detail: el("aside"),
};
let lastFilters;

// A reader who filters by score or by group opens a task to see its survivors or its duplicates.
const usualTab = ({ score, sort, group }) => (score || sort === "mutation" ? "mutants" : group && "duplicates");

async function render() {
  const address = location.hash;
  const { task: index, tab, ...filters } = view();
  const task = isSingle ? overview.tasks[0] : overview.tasks[Number(index)];
  const isNewList = lastFilters !== JSON.stringify(filters);
  const tasks = isNewList ? ordered(matching(filters), filters) : grid.tasks;
  const cleared = `#${new URLSearchParams(index ? { task: index } : {})}`;
  lastFilters = JSON.stringify(filters);
  parts.detail.hidden = !task;
  parts.search.value = filters.search ?? "";
  parts.kind.value = filters.kind ?? "";
  fill(parts.tally, tallyView(filters));
  fill(parts.sidebar, sidebarView(filters));
  fill(parts.chips, chipsView(filters));
  fill(
    parts.shown,
    `${number(tasks.length)} of ${count(overview.tasks.length, "task")}`,
    Object.keys(filters).length > 0 && el("a.link", { href: cleared }, "Clear filters"),
  );
  grid.show(tasks, task, isNewList);
  const detail = task && (await detailOf(task));
  if (address !== location.hash) return;
  fill(parts.detail, task && detailView(task, detail, tab ?? usualTab(filters)));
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
const facts = [`programgen ${overview.version}`, ...overview.levels.map((level) => `level ${level}`), overview.note];
const tools = el("div.tools", parts.toggle, parts.search, parts.kind, parts.shown, parts.export);
document.body.append(
  el("header.top", el("div", el("p.quiet", facts.filter(Boolean).join(" · ")), el("h1", title)), parts.tally),
  el("main", parts.sidebar, el("div.list", tools, parts.chips, grid.node, overview.jobs && leftOverView(overview.jobs), key), parts.detail),
);
addEventListener("hashchange", render);
addEventListener("keydown", onKey);
render();
