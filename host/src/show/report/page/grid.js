const ROWS_PER_BLOCK = 20;
// Widths in pixels, as in the style sheet.
const WIDTHS = { status: 110, check: 24, rate: 230, mutation: 100, letter: 6.8, cause: 380, stacked: 300 };

// Rows are as tall as their names need. Only the blocks of rows in sight exist, so the number of tasks doesn't matter.
class Grid {
  constructor() {
    this.head = el("div.row.heading");
    this.rows = el("div.rows");
    const longestName = overview.tasks.reduce((most, task) => Math.max(most, task.name.length + (task.group >= 0 ? 12 : 0)), 16);
    this.nameWidth = Math.min(longestName, 64) * WIDTHS.letter;
    const sizes = { "--name": `${this.nameWidth}px`, "--longest": Math.max(3, ...columns.map(({ id }) => id.length)) };
    this.node = el("div.grid", sizes, this.head, this.rows);
    this.tasks = [];
    const onSight = ({ target, isIntersecting }) => (isIntersecting ? target.firstChild || this.draw(target) : this.erase(target));
    this.sight = new IntersectionObserver((entries) => entries.forEach(onSight), { root: this.node, rootMargin: "400px" });
    new ResizeObserver(() => this.fit()).observe(this.node);
  }

  // With less room, a cause moves below its name, and then the checks' marks go.
  fit() {
    const scores = (overview.jobs ? WIDTHS.rate : 0) + (hasMutation ? WIDTHS.mutation : 0);
    const free = this.node.offsetWidth - WIDTHS.status - scores - columns.length * WIDTHS.check - 50;
    this.node.classList.toggle("stacked", free < this.nameWidth + WIDTHS.cause);
    this.node.classList.toggle("bare", free < WIDTHS.stacked);
  }

  show(tasks, current, isNewList) {
    const hasMoved = current !== this.current;
    Object.assign(this, { tasks, current, cause: view().cause });
    this.fit();
    fill(this.head, this.headings());
    if (isNewList) this.layOut();
    for (const block of this.rows.querySelectorAll(".block:not(:empty)")) this.draw(block);
    const at = tasks.indexOf(current);
    if (at >= 0 && (hasMoved || isNewList)) {
      const block = this.draw(this.rows.children[Math.floor(at / ROWS_PER_BLOCK)]);
      this.node.style.scrollPaddingTop = `${this.head.offsetHeight}px`;
      block.children[at % ROWS_PER_BLOCK].scrollIntoView({ block: "nearest" });
    }
  }

  layOut() {
    const blocks = Array.from({ length: Math.ceil(this.tasks.length / ROWS_PER_BLOCK) }, (_, at) => {
      const first = at * ROWS_PER_BLOCK;
      return Object.assign(el("div.block", { "--rows": Math.min(ROWS_PER_BLOCK, this.tasks.length - first) }), { first });
    });
    this.sight.disconnect();
    fill(this.rows, blocks.length ? blocks : el("p.quiet", overview.tasks.length ? "No task matches." : "No task was verified."));
    this.node.scrollTop = 0;
    blocks.slice(0, 2).forEach((block) => this.draw(block));
    blocks.forEach((block) => this.sight.observe(block));
  }

  draw(block) {
    block.style.height = "";
    return fill(block, this.tasks.slice(block.first, block.first + ROWS_PER_BLOCK).map((task) => this.row(task)));
  }

  // The block keeps its height, so that the rows in sight stay where they are.
  erase(block) {
    if (!block.firstChild) return;
    block.style.height = `${block.getBoundingClientRect().height}px`;
    fill(block);
  }

  headings() {
    const sorting = (key, name) =>
      el(`a.${key}`, { href: toggled("sort", key), title: `Sort by ${name.toLowerCase()}`, "aria-current": view().sort === key }, name);
    const check = ({ id, level }) => {
      const title = `Show the tasks that don't pass ${id} (${level})`;
      return el("a", { href: toggled("check", id), title, "aria-current": view().check === id }, el("span", id));
    };
    return [
      el("span.pill", "Status"),
      el("div.what", sorting("name", "Task"), sorting("cause", "Main cause")),
      overview.jobs && sorting("rate", "Pass rate"),
      hasMutation && sorting("mutation", "Mutation score"),
      el("div.checks", columns.map(check)),
    ];
  }

  row(task) {
    const cell = ({ id, at }) => el("span", task.cells[at] in CHECK_MARKS && mark(CHECK_MARKS[task.cells[at]], id));
    return el(
      "a.row",
      { href: addressOf({ task: task.index }), "aria-current": task === this.current },
      el(`span.pill.${task.status}`, { title: task.status }, task.status),
      el(
        "div.what",
        el("span.name", el("span.text", breakable(task.name)), task.diagnostic && el("span.badge", "diagnostic"), duplicatesBadge(task)),
        causeCell(task, shownCause(task, this.cause)),
      ),
      task.rate && rateCell(task),
      hasMutation && mutationCell(task),
      el("div.checks", columns.map(cell)),
    );
  }
}

function causeCell(task, cause) {
  if (!cause) return el("span.cause");
  const others = causesIn(task, cause.group).filter(({ text }) => text !== cause.text);
  // The marks and the tooltip name the check, so the row can spend its room on the rule and the message.
  const name = cause.group === "failed" || cause.group === "warning" ? cause.text.slice(cause.text.indexOf(": ") + 2) : cause.text;
  return el(
    `span.cause.${cause.group}`,
    { title: `${cause.text}\n${cause.message}` },
    el("b", name),
    others.length > 0 && el("span.badge", { title: others.map(({ text }) => text).join("\n") }, `+${others.length}`),
    el("span.said", cause.message.replace(/^not run: /, "").replace(cause.text, "").replace(/^[;:] /, "")),
  );
}
