function snippet(excerpt, line) {
  const row = (text, at) => {
    const own = excerpt.first_line && excerpt.first_line + at;
    return el(own && own === line ? "div.hit" : "div", own ? el("span.line", own) : null, el("span", text || " "));
  };
  return el("pre.snippet", excerpt.lines.map(row));
}

const filesView = (files) => fold("details.files", "All its files", () => el("pre.log", files.join("\n")), files.length <= 8);

function findingView(finding, check, detail) {
  const place = finding.line ? `${finding.path}:${finding.line}` : finding.path;
  const excerpt = Object.hasOwn(detail.excerpts, place) && detail.excerpts[place];
  const [summary, page] = overview.rules[`${check.id}/${finding.rule}`] ?? [];
  return el(
    `div.finding.${finding.waived ? "note" : finding.severity}`,
    el("div.head", el("b", finding.severity), el("code.rule", finding.rule), place && el("code.place", place)),
    finding.test && el("p", el("code", finding.test)),
    el("p.message", prose(finding.message)),
    finding.waived && el("p.quiet", `Waived: ${finding.waived}`),
    excerpt && snippet(excerpt, finding.line),
    finding.files?.length > 1 && filesView(finding.files),
    page && fold("details.why", "Why it matters", () => [el("p", summary), pageView(page)]),
  );
}

// A rule's page is Markdown with paragraphs, list items, headings and fenced code. All of it stays text.
function pageView(page) {
  const paragraph = (text) =>
    text.startsWith("### ") ? el("p", el("b", text.slice(4))) : el("p", prose(text.replaceAll("\n", " ")));
  const paragraphs = (text) => text.split(/\n\n|\n(?=- )|(?<=^### .*)\n/m).map((part) => part.trim());
  const block = (text, at) => (at % 2 ? [el("pre", text.trimEnd())] : paragraphs(text).filter(Boolean).map(paragraph));
  return page.split(/^```.*\n?/m).flatMap(block);
}

const isIdle = (check, result) => LEVELS.indexOf(check.level) > LEVELS.indexOf(result.level) || result.not_run?.includes(check.id);

function checkView(check, at, detail, cause) {
  const metrics = Object.entries(check.metrics).map(([name, value]) => [name, JSON.stringify(value)]);
  const warns = check.findings.some((finding) => finding.severity !== "note");
  const letter = check.status === "passed" && warns ? "w" : check.status[0];
  const summary = [
    mark(CHECK_MARKS[letter]),
    el("b", check.id, check.third_party && " (third party)"),
    el("span.reason", prose(check.reason)),
    check.findings.length > 0 && el("span.badge", number(check.findings.length + detail.omitted[at])),
  ];
  const body = () => [
    check.findings.map((finding) => findingView(finding, check, detail)),
    detail.omitted[at] > 0 && el("p.quiet", `result.json has ${count(detail.omitted[at], "more finding")}.`),
    definitions([...metrics, ["component", check.component]]),
  ];
  const decides = letter === detail.result.status[0] && letter !== "p";
  return fold("details.check", summary, body, decides || cause?.text.startsWith(`${check.id}: `));
}

function checksView(detail, task) {
  const { result } = detail;
  const cause = shownCause(task, view().cause);
  const idle = result.checks.filter((check) => isIdle(check, result)).map(({ id }) => id);
  return [
    result.checks.map((check, at) => !isIdle(check, result) && checkView(check, at, detail, cause)),
    idle.length > 0 && el("p.quiet.unasked", mark(CHECK_MARKS.n), `Not asked for, and so unverified: ${idle.join(", ")}`),
  ];
}
