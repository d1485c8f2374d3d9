const TESTS_PER_PAGE = 200;

function testsView({ outcomes: { controls, tests, omitted, problems } }) {
  const notes = problems.map((problem) => el("p.quiet", problem));
  if (!tests.length) return [el("p.quiet", "No control left a report of its tests."), notes];
  const [body, more] = [el("tbody"), el("button", { onclick: () => draw(body.children.length + TESTS_PER_PAGE) })];
  const search = el("input", { type: "search", placeholder: "Filter tests", "aria-label": "Filter tests", oninput: () => draw() });
  const row = (test) =>
    el(
      test.notable ? "tr.notable" : "tr",
      el("td", el("code", test.id), test.reason && el("p.quiet", test.reason)),
      [...test.cells].map((letter, at) => el("td", mark(TEST_MARKS[letter], controls[at]))),
    );
  function draw(most = TESTS_PER_PAGE) {
    const wanted = search.value.toLowerCase();
    const shown = tests.filter((test) => test.id.toLowerCase().includes(wanted));
    fill(body, shown.slice(0, most).map(row));
    fill(more, `Show more of ${number(shown.length)}`).hidden = shown.length <= most;
  }
  draw();
  const passes = (at) => number(tests.filter((test) => test.cells[at] === "p").length);
  const head = el("tr", el("th", "Test"), controls.map((name, at) => el("th", name, el("small", `${passes(at)} pass`))));
  const notable = tests.filter((test) => test.notable).length;
  return [
    el("div.tools", search, el("span.quiet", `${count(tests.length + omitted, "test")}, ${number(notable)} notable`)),
    el("p.quiet", "Notable tests come first: the solution doesn't pass them every time, or a negative control does."),
    notes,
    el("table.tests", el("thead", head), body),
    more,
    omitted > 0 && el("p.quiet", `The evidence has ${count(omitted, "more test")}.`),
    legend(TEST_MARKS),
  ];
}

function logsView({ logs, omitted_logs }) {
  const logView = (log) => {
    const size = `${log.is_cut ? "the end of " : ""}${count(log.size, "byte")}`;
    const body = () => el("pre.log", log.tail.replaceAll("\r\n", "\n") || "(empty)");
    return fold("details.check", [el("code", log.path), el("span.reason", size)], body);
  };
  return [
    logs.length ? logs.map(logView) : el("p.quiet", "No container ran, so there are no logs."),
    omitted_logs > 0 && el("p.quiet", `The evidence has ${count(omitted_logs, "more log")}.`),
  ];
}

function hashesView({ evidence, result: { hashes, policy, options } }) {
  const { components, ...sources } = hashes.sources;
  const section = (title, body, open) => fold("details.check", el("b", title), body, open);
  const table = (object) => () => definitions(Object.entries(object));
  return [
    section("Task", table({ ...hashes.payload, harbor: hashes.harbor }), true),
    section("Sources", table(sources), true),
    section("Components", table(components)),
    section(`Raw evidence in ${evidence || "."}`, table(hashes.evidence)),
    section("Policy and options", () => el("pre.log", JSON.stringify({ policy, options }, null, 2))),
  ];
}

const tabsOf = (task) => ({
  checks: checksView,
  tests: testsView,
  ...(hasMutation && { mutants: mutantsView }),
  ...(task.group >= 0 && { duplicates: duplicatesView }),
  logs: logsView,
  hashes: hashesView,
  ...(overview.jobs && { trials: trialsView }),
});

function detailView(task, detail, wantedTab) {
  const tabs = tabsOf(task);
  const tab = Object.hasOwn(tabs, wantedTab) ? wantedTab : "checks";
  const { result, problem } = detail;
  const facts = [task.kind, result && `level ${result.level}`, result && `${result.certificate ?? "no"} certificate`];
  if (task.mutation) facts.push(mutationInWords(task.mutation));
  if (task.rate) facts.push(rateInWords(task.rate));
  const foreseen = task.causes.map((at) => overview.causes[at]).filter((cause) => cause.blocks);
  const alerts = [problem, ...(result?.errors ?? []), ...(result?.diagnostic_reasons ?? []).map((why) => `Diagnostic: ${why}`)];
  const sizes = { tests: detail.outcomes.tests.length, mutants: task.mutation?.survived, logs: detail.logs.length, duplicates: groups[task.group]?.tasks.length - 1 };
  const tabLink = (name) =>
    el("a", { href: addressOf({ tab: name }), "aria-current": name === tab }, name, sizes[name] > 0 && el("span.badge", number(sizes[name])));
  return [
    el(
      "header",
      el(`span.pill.${task.status}`, task.status),
      el("div", el("h2", breakable(task.name)), el("p.quiet", facts.filter(Boolean).join(" · "))),
      el("a.close", { href: addressOf({ task: "" }), "aria-label": "Close" }, "✕"),
    ),
    alerts.filter(Boolean).map((text) => el("p.alert", text)),
    foreseen.map(({ text, advice }) => el("p.alert", prose(`At level full it is unverified, since it ${text}: ${advice}`))),
    result ? [el("nav", Object.keys(tabs).map(tabLink)), el("section", tabs[tab](detail, task))] : task.rate && el("section", trialsView(detail, task)),
  ];
}
