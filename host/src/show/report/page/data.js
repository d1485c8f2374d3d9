const overview = JSON.parse(document.querySelector("script.overview").textContent);
overview.tasks.forEach((task, index) => Object.assign(task, { index, lower: task.name.toLowerCase() }));

const blocks = document.querySelectorAll("script.details");
let lastBlock = {};

function unpack(block) {
  if (block.type === "application/json") return JSON.parse(block.textContent);
  const bytes = Uint8Array.from(atob(block.textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function detailOf(task) {
  const at = Math.floor(task.index / overview.tasks_per_block);
  if (lastBlock.at !== at) lastBlock = { at, details: unpack(blocks[at]) };
  return (await lastBlock.details)[task.index % overview.tasks_per_block];
}

const LEVELS = ["layout", "quality", "full"];
const STATUSES = ["failed", "unverified", "passed"];

// The checks, sorted by level. A check that no run asked for gets no column, and is listed with each task instead.
const columns = overview.checks
  .map(([id, level], at) => ({ id, level, at }))
  .filter(({ at }) => overview.tasks.some((task) => "pwfu".includes(task.cells[at] ?? "-")))
  .sort((one, other) => LEVELS.indexOf(one.level) - LEVELS.indexOf(other.level));

const tasksWith = overview.causes.map(() => 0);
for (const task of overview.tasks) for (const at of task.causes) tasksWith[at]++;

// The cause that a row shows, with what is said of it: the one that is filtered for, or else the main one. Of a task that
// passed, the rarest warning says the most.
function shownCause(task, wanted) {
  const isTelling = ({ group, blocks }) => group === "warning" || blocks;
  const rarestFirst = () =>
    task.causes.filter((at) => isTelling(overview.causes[at])).sort((one, other) => tasksWith[one] - tasksWith[other]);
  const at = wanted ? Number(wanted) : (task.status === "passed" ? rarestFirst() : task.causes)[0];
  const cause = overview.causes[at];
  return cause && { ...cause, tasks: tasksWith[at], message: overview.messages[task.messages[task.causes.indexOf(at)]] || cause.advice || "" };
}

const causesIn = (task, group) => task.causes.map((at) => overview.causes[at]).filter((cause) => cause.group === group);
