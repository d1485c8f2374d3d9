const percent = ({ solved, graded }) => {
  // Rounding must not make a task look solved by nobody or by everybody.
  const share = Math.round((100 * solved) / graded);
  return `${solved > 0 && solved < graded ? Math.min(Math.max(share, 1), 99) : share}%`;
};

function rateInWords(rate) {
  const solved = rate.graded ? `solved in ${number(rate.solved)} of ${count(rate.graded, "trial")}` : "no trial has a score";
  return rate.errored ? `${solved}; ${number(rate.errored)} more had an error` : solved;
}

function rateCell({ rate }) {
  const extreme = rate.graded > 0 && (rate.solved === 0 ? "nobody" : rate.solved === rate.graded && "everybody");
  return el(
    "span.rate",
    { title: rateInWords(rate) },
    rate.graded ? [el("b", percent(rate)), el("span.quiet", `${number(rate.solved)}/${number(rate.graded)}`)] : el("b.quiet", "–"),
    extreme && el("span.flag.warning", extreme),
    rate.errored > 0 && el("span.badge", count(rate.errored, "error")),
    rate.differing > 0 && el("span.flag.unverified", { title: "A job ran other files than those that were verified" }, "differs"),
  );
}

function trialsView(_detail, { rate }) {
  const row = ([agent, one]) =>
    el("tr", el("td", agent), [one.graded ? percent(one) : "–", ...[one.solved, one.graded, one.errored].map(number)].map((text) => el("td", text)));
  if (!rate.graded && !rate.errored) return el("p.quiet", "No job ran this task.");
  const head = el("tr", ["Agent", "Rate", "Solved", "Scored", "Errors"].map((name) => el("th", name)));
  return [
    rate.differing > 0 && el("p.notice", `${count(rate.differing, "trial")} ran other files than those that were verified, so the verdict may not apply.`),
    rate.uncompared > 0 && el("p.quiet", `For ${count(rate.uncompared, "trial")}, no digest shows whether the task was the verified one.`),
    el("table.tests", el("thead", head), el("tbody", Object.entries(rate.agents).map(row))),
    rate.errored > 0 && [
      el("p.quiet", "A trial with an error says nothing about the task, so it is not in the rate."),
      definitions(Object.entries(rate.errors).map(([error, trials]) => [count(trials, "trial"), error])),
    ],
  ];
}

// What the jobs hold that no row shows.
function leftOverView({ unmatched, unreadable }) {
  const list = (names, summary) => names.length > 0 && fold("details.leftover", summary, () => el("pre.log", names.join("\n")));
  return [
    list(unmatched, `${count(unmatched.length, "task")} of the jobs matched no task here`),
    list(unreadable, `${count(unreadable.length, "trial")} of the jobs could not be read`),
  ];
}
