// A spreadsheet runs a cell that starts with one of these, even in quotes. Where the list separator is a semicolon, a cell
// also starts after each semicolon. An apostrophe before the sign keeps it text.
const FORMULA = /(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const line = visible(value).replaceAll("\n", "\\n").replaceAll("\t", "\\t");
  return `"${line.replace(FORMULA, "$1'").replaceAll('"', '""')}"`;
}

function csvOf(tasks, wantedCause) {
  const all = (task, group) => causesIn(task, group).map(({ text }) => text).join(" | ");
  const checkStatus = { p: "passed", w: "passed", f: "failed", u: "unverified", n: "not run" };
  const fields = [
    ["task", (task) => task.name],
    ["status", (task) => task.status],
    ["kind", (task) => task.kind],
    ["diagnostic", (task) => Boolean(task.diagnostic)],
    ["main_cause", (task) => shownCause(task, wantedCause)?.text],
    ["message", (task) => shownCause(task, wantedCause)?.message],
    ["causes", (task) => all(task, task.status)],
    ["warnings", (task) => all(task, "warning")],
    ...["score", "killed", "survived"].map((key) => [`mutation_${key}`, (task) => task.mutation?.[key]]),
    ["duplicate_group", (task) => (task.group >= 0 ? task.group + 1 : null)],
    ...(overview.jobs ? ["solved", "graded", "errored"] : []).map((key) => [`trials_${key}`, (task) => task.rate[key]]),
    ...columns.map(({ id, at }) => [`check:${id}`, (task) => checkStatus[task.cells[at]]]),
  ];
  const lines = [fields.map(([name]) => name), ...tasks.map((task) => fields.map(([, valueOf]) => valueOf(task)))];
  // Without the byte-order mark, Excel doesn't read the file as UTF-8.
  return `\ufeff${lines.map((cells) => `${cells.map(csvCell).join(",")}\r\n`).join("")}`;
}

let exported;

function exportCsv(tasks) {
  URL.revokeObjectURL(exported);
  exported = URL.createObjectURL(new Blob([csvOf(tasks, view().cause)], { type: "text/csv" }));
  el("a", { href: exported, download: "programgen-tasks.csv" }).click();
}
