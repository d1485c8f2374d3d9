const ROW_HEIGHT = 30;
const SPARE_ROWS = 10;

// Only the rows in sight exist, so the number of tasks doesn't matter.
class Grid {
  constructor() {
    this.head = el("div.row.heading");
    this.rows = el("div.rows");
    const longest = Math.max(6, ...columns.map(({ id }) => id.length));
    const sizes = { "--columns": columns.length, "--row": `${ROW_HEIGHT}px`, "--longest": longest };
    this.node = el("div.grid", { ...sizes, onscroll: () => this.draw() }, this.head, this.rows);
    this.tasks = [];
    new ResizeObserver(() => this.draw()).observe(this.node);
  }

  show(tasks, current, isNewList) {
    Object.assign(this, { tasks, current, drawn: null });
    const heading = ({ id, level }) => {
      const title = `Show the tasks that don't pass ${id} (${level})`;
      return el("a", { href: toggled("check", id), title, "aria-current": view().check === id }, el("span", id));
    };
    fill(this.head, el("span.name", "Task"), columns.map(heading));
    this.rows.style.height = `${Math.max(tasks.length, 2) * ROW_HEIGHT}px`;
    if (isNewList) this.node.scrollTop = 0;
    const at = tasks.indexOf(current);
    if (at >= 0) {
      const lowest = (at + 1) * ROW_HEIGHT + this.head.offsetHeight - this.node.clientHeight;
      this.node.scrollTop = Math.min(Math.max(this.node.scrollTop, lowest), at * ROW_HEIGHT);
    }
    this.draw();
  }

  draw() {
    const first = Math.max(0, Math.floor(this.node.scrollTop / ROW_HEIGHT / SPARE_ROWS - 1) * SPARE_ROWS);
    const end = first + Math.ceil(this.node.clientHeight / ROW_HEIGHT) + 3 * SPARE_ROWS;
    if (this.drawn === `${first} ${end}`) return;
    this.drawn = `${first} ${end}`;
    const rows = this.tasks.slice(first, end).map((task, at) => this.row(task, first + at));
    fill(this.rows, rows.length ? rows : el("p.quiet", "No task matches."));
  }

  row(task, at) {
    const cell = ({ id, at }) => el("span", task.cells[at] in CHECK_MARKS && mark(CHECK_MARKS[task.cells[at]], id));
    return el(
      "a.row",
      { href: addressOf({ task: task.index }), "aria-current": task === this.current, "--at": at },
      el(
        "span.name",
        { title: task.name },
        el(`span.pill.${task.status}`, task.status),
        el("span.text", task.name),
        task.diagnostic && el("span.badge", "diagnostic"),
      ),
      columns.map(cell),
    );
  }
}
