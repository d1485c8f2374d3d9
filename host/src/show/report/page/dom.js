"use strict";

// Control, direction and invisible characters are spelled out, so that no text can hide or reorder its neighbours.
const UNSAFE =
  /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb\u{e0000}-\u{e007f}]/gu;
const visible = (text) => String(text).replace(UNSAFE, (letter) => `\\u{${letter.codePointAt(0).toString(16)}}`);

// `el("span.a.b", {title}, ...children)`. A string child becomes a text node: nothing here parses HTML.
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else if (name.startsWith("--")) node.style.setProperty(name, value);
      else if (value !== false) node.setAttribute(name, visible(value));
    }
  }
  return fill(node, children);
}

function fill(node, ...children) {
  const present = children.flat(Infinity).filter((child) => child || child === 0);
  node.replaceChildren(...present.map((child) => (child instanceof Node ? child : visible(child))));
  return node;
}

// Shows what stands between backticks as code.
const prose = (text) => text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? el("code", part) : part));

// Lets a long name wrap between its words.
const breakable = (name) => name.split(/(?<=[_/])/).map((part, at) => [at > 0 && el("wbr"), part]);

const number = new Intl.NumberFormat("en").format;
const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

// Each state has a shape as well as a colour.
const CHECK_MARKS = {
  p: ["passed", "✓", "passed"],
  w: ["warned", "✓", "passed, with warnings or waivers"],
  f: ["failed", "✕", "failed"],
  u: ["unverified", "?", "unverified"],
  n: ["idle", "·", "unverified: not asked for"],
};
const TEST_MARKS = {
  p: ["passed", "✓", "passed"],
  f: ["failed", "✕", "failed"],
  e: ["failed", "E", "error"],
  s: ["unverified", "S", "skipped"],
  "-": ["idle", "–", "not reported"],
};

function mark([state, glyph, meaning], subject) {
  const label = subject ? `${subject}: ${meaning}` : meaning;
  return el(`span.mark.${state}`, { title: label, role: "img", "aria-label": label }, glyph);
}

const legend = (marks, words) =>
  el("div.legend", Object.entries(marks).map(([key, one]) => el("span", mark(one), words?.[key] ?? one[2])));

const definitions = (pairs) =>
  el("dl", pairs.filter(([, value]) => value != null).map(([name, value]) => [el("dt", name), el("dd", value)]));

// A `<details>` whose body is built when it is first opened.
function fold(selector, summary, body, open) {
  const node = el(selector, el("summary", summary));
  const build = () => node.children.length === 1 && node.append(el("div.body", body()));
  node.addEventListener("toggle", build);
  if (open) build();
  node.open = Boolean(open);
  return node;
}
