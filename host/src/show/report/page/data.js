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

// The URL stores the filters and the open task, so that a view can be bookmarked and sent on.
const view = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function addressOf(change) {
  return `#${new URLSearchParams(Object.entries({ ...view(), ...change }).filter(([, value]) => value !== ""))}`;
}

const toggled = (name, value) => addressOf({ [name]: view()[name] === String(value) ? "" : value });

const worstFirst = [...overview.tasks].sort((one, other) => STATUSES.indexOf(one.status) - STATUSES.indexOf(other.status));

function matching({ status, kind, cause, check, search = "" }) {
  const column = columns.find(({ id }) => id === check);
  const wanted = search.trim().toLowerCase();
  return worstFirst.filter(
    (task) =>
      (!status || task.status === status) &&
      (!kind || task.kind === kind) &&
      (!cause || task.causes.includes(Number(cause))) &&
      (!column || "fu".includes(task.cells[column.at] ?? "-")) &&
      task.lower.includes(wanted),
  );
}
