const { groups } = overview.duplicates;
groups.sort((one, other) => other.tasks.length - one.tasks.length);
groups.forEach((group, at) => group.tasks.forEach((row) => (overview.tasks[row].group = at)));

const MAX_SIBLINGS = 200;

const likeness = (group) => (group.identical ? "identical" : "alike");

function duplicatesBadge(task) {
  const group = groups[task.group];
  return group && el("span.flag.alike", { title: `Group ${task.group + 1}: ${group.reason}` }, `${number(group.tasks.length)} ${likeness(group)}`);
}

// The groups among the tasks that pass the other filters.
function groupsView(state) {
  const { compared, problem } = overview.duplicates;
  const section = (...body) => el("section.alike", el("h2", "Duplicates"), body);
  const among = `among the ${count(compared, "task")} compared`;
  if (problem) return section(el("p.advice", `Not compared: ${problem}`));
  if (compared < 2) return section(el("p.advice", "Not compared: that needs two tasks with the check ", el("code", "fingerprint"), ", at level quality."));
  if (!groups.length) return section(el("p.advice", `None ${among}.`));
  const shown = matching({ ...state, group: "any" });
  const sizes = [...Map.groupBy(shown, (task) => task.group)].sort(([one], [other]) => one - other);
  const entry = ([at, tasks]) => facet(state, "group", at, breakable(`like ${tasks[0].name}`), tasks.length, shown.length);
  return section(
    facet(state, "group", "any", `tasks in ${count(sizes.length, "group")}`, shown.length, shown.length || 1),
    shortList("groups", sizes, entry, ([at]) => state.group === String(at)),
    compared < overview.tasks.length && el("p.advice", `Only ${among}.`),
  );
}

function duplicatesView(_detail, task) {
  const group = groups[task.group];
  const others = group.tasks.filter((row) => row !== task.index).map((row) => overview.tasks[row]);
  const sibling = (other) => el("a.sibling", { href: addressOf({ task: other.index }) }, el(`span.pill.${other.status}`, other.status), el("span", breakable(other.name)));
  return [
    el("p", `These ${count(group.tasks.length, "task")} have ${group.reason}. `, el("a.link", { href: `#${new URLSearchParams({ group: task.group, task: task.index, tab: "duplicates" })}` }, "List only them")),
    others.slice(0, MAX_SIBLINGS).map(sibling),
    others.length > MAX_SIBLINGS && el("p.quiet", `And ${number(others.length - MAX_SIBLINGS)} more.`),
  ];
}
