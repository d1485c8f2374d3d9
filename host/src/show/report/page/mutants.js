const hasMutation = overview.tasks.some((task) => task.mutation);

const mutationInWords = ({ killed, survived }) =>
  killed + survived ? `${number(killed)} of ${count(killed + survived, "mutant")} lost reward` : "no mutant was counted";

function mutationCell({ mutation }) {
  const counted = mutation ? mutation.killed + mutation.survived : 0;
  if (!counted) return el("span.mutation", el("b.quiet", "–"));
  return el(
    "span.mutation",
    { title: mutationInWords(mutation) },
    el("b", percent({ solved: mutation.killed, graded: counted })),
    el("span.quiet", `${number(mutation.killed)}/${number(counted)}`),
  );
}

// Ten bands of a tenth each, and one for a full score.
const FULL_BAND = 10;
const bandOf = ({ mutation }) => (mutation?.score == null ? null : Math.floor((FULL_BAND * mutation.killed) / (mutation.killed + mutation.survived)));
const bandInWords = (band) => (band === FULL_BAND ? "100%" : `from ${band * 10}% to under ${band * 10 + 10}%`);

// The spread of scores among the tasks that pass the other filters.
function spreadView(state) {
  const scored = ORDERS.get("mutation")(matching({ ...state, score: "" }).filter((task) => bandOf(task) !== null));
  if (!scored.length) return null;
  const sizes = Array(FULL_BAND + 1).fill(0);
  for (const task of scored) sizes[bandOf(task)]++;
  const bar = (tasks, band) => {
    const label = `${bandInWords(band)}: ${count(tasks, "task")}`;
    const attributes = { href: toggled("score", band), title: label, "aria-label": label, "aria-current": state.score === String(band) };
    return el("a", attributes, el("small", tasks > 0 && compact(tasks)), el("i", { "--share": tasks / Math.max(...sizes) }));
  };
  const { killed, survived } = scored[Math.floor((scored.length - 1) / 2)].mutation;
  const survivors = scored.reduce((sum, task) => sum + task.mutation.survived, 0);
  return el(
    "section.scores",
    el("h2", "Mutation scores"),
    el("div.spread", sizes.map(bar)),
    el("div.axis", ["0%", "50%", "100%"].map((tick) => el("span", tick))),
    el("p.advice", `${count(scored.length, "task")} · median ${percent({ solved: killed, graded: killed + survived })} · ${count(survivors, "survivor")}`),
  );
}

const diffView = (diff) =>
  el("pre.snippet.diff", diff.split("\n").map((line) => el(line.startsWith("+") ? "div.passed" : "div.failed", line)));

function mutantsView({ result }, { mutation }) {
  const check = result.checks.find(({ id }) => id === "mutation");
  if (!mutation) return el("p.quiet", prose(`There are no mutants: ${check?.reason ?? "this kind of task has none"}.`));
  const survivorView = ({ path, change, line, diff, trial }) =>
    el(
      "div.finding.warning.survivor",
      el("div.head", el("b", change.replaceAll("-", " ")), el("code", line ? `${path}:${line}` : path), el("code.place", trial)),
      diff && diffView(diff),
    );
  const files = [["Graded", check.metrics.graded_files], ["Not graded", check.metrics.ungraded_files]];
  return [
    el("p", `${mutationInWords(mutation)}.`, mutation.survived > 0 && " These still earned full marks:"),
    (check.metrics.survivors ?? []).map(survivorView),
    definitions(files.filter(([, paths]) => paths?.length).map(([name, paths]) => [name, paths.join(", ")])),
  ];
}
