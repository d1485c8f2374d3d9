// The URL stores the filters and the open task, so that a view can be bookmarked and sent on.
const view = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function addressOf(change) {
  return `#${new URLSearchParams(Object.entries({ ...view(), ...change }).filter(([, value]) => value !== ""))}`;
}

const toggled = (name, value) => addressOf({ [name]: view()[name] === String(value) ? "" : value });

const listed = (value = "") => value.split(".").filter(Boolean).map(Number);
const causeText = (at) => overview.causes[at]?.text ?? "an unknown cause";

// Every word must be in the task's name, in one of its causes or in what is said of one.
function searching(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const tests = words.map((word) => {
    const has = (text) => text.toLowerCase().includes(word);
    const [causes, messages] = [overview.causes.map((cause) => has(cause.text)), overview.messages.map(has)];
    return (task) => task.lower.includes(word) || task.causes.some((at) => causes[at]) || task.messages.some((at) => messages[at]);
  });
  return (task) => tests.every((test) => test(task));
}

// By its key in the URL: how a filter tests a task, and how its chip reads.
const FILTERS = {
  status: { test: (status) => (task) => task.status === status, label: (status) => status },
  kind: { test: (kind) => (task) => task.kind === kind },
  cause: { test: (at) => (task) => task.causes.includes(Number(at)), label: causeText },
  without: {
    test: (value) => (task) => !listed(value).some((at) => task.causes.includes(at)),
    label: (value) => `without ${listed(value).map(causeText).join(", ")}`,
  },
  check: {
    test: (check) => {
      const column = columns.find(({ id }) => id === check);
      return (task) => "fu".includes(task.cells[column?.at] ?? "-");
    },
    label: (check) => `doesn't pass ${check}`,
  },
  score: { test: (band) => (task) => bandOf(task) === Number(band), label: (band) => `mutation score ${bandInWords(Number(band))}` },
  group: {
    test: (at) => (task) => (at === "any" ? task.group !== undefined : task.group === Number(at)),
    label: (at) => (at === "any" ? "has a duplicate" : `duplicates, group ${Number(at) + 1}`),
  },
  search: { test: searching },
};

const byKey = (keyOf) => (tasks) =>
  tasks
    .map((task) => [keyOf(task), task])
    .sort(([one], [other]) => (one > other) - (one < other))
    .map(([, task]) => task);

const worstFirst = byKey((task) => STATUSES.indexOf(task.status))(overview.tasks);

function rarestCauseFirst(task) {
  const cause = shownCause(task);
  return `${STATUSES.indexOf(task.status)} ${cause ? `${String(cause.tasks).padStart(9)} ${cause.text}` : "~"}`;
}

// A task with no score comes last.
const ORDERS = new Map([
  ["name", byKey((task) => task.lower)],
  ["cause", byKey(rarestCauseFirst)],
  ["rate", byKey(({ rate }) => (rate?.graded ? rate.solved / rate.graded : 2))],
  ["mutation", byKey(({ mutation }) => mutation?.score ?? 2)],
  ["group", byKey((task) => task.group)],
]);

function matching(state) {
  const tests = Object.entries(FILTERS).flatMap(([key, { test }]) => (state[key] ? [test(state[key])] : []));
  return worstFirst.filter((task) => tests.every((test) => test(task)));
}

const ordered = (tasks, { sort, group }) => ORDERS.get(sort ?? (group && "group"))?.(tasks) ?? tasks;

function chipsView(state) {
  const chip = ([key, { label }]) =>
    state[key] && label && el("a.chip", { href: addressOf({ [key]: "" }), title: "Remove this filter" }, el("span", label(state[key])), "✕");
  return Object.entries(FILTERS).map(chip);
}
