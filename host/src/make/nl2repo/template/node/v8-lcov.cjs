// Turns the counts that NODE_V8_COVERAGE writes into lcov, for the working folder's JavaScript files.
'use strict';

const fs = require('fs');
const path = require('path');
const { fileURLToPath } = require('url');

// Blank lines, comments and closing brackets are not statements.
const NO_STATEMENT = /^\s*(\/\/.*|\/\*.*|\*.*|[\]});,\s]*)$/;

// Whether each line's first character ran. Ranges nest, and an inner one overrides those around it.
function linesRun(source, functions) {
  const ran = new Uint8Array(source.length);
  const size = (range) => range.endOffset - range.startOffset;
  const ranges = functions.flatMap((entry) => entry.ranges).sort((a, b) => size(b) - size(a));
  ranges.forEach((range) => ran.fill(range.count > 0 ? 1 : 0, range.startOffset, range.endOffset));
  const lines = new Map();
  let offset = 0;
  source.split('\n').forEach((line, index) => {
    if (!NO_STATEMENT.test(line.trimEnd())) lines.set(index + 1, ran[offset + line.search(/\S/)]);
    offset += line.length + 1;
  });
  return lines;
}

exports.v8Lcov = (folder) => {
  const files = new Map();
  for (const name of fs.readdirSync(folder)) {
    for (const { url, functions } of JSON.parse(fs.readFileSync(path.join(folder, name), 'utf8')).result) {
      const file = url.startsWith('file:') ? path.relative('.', fileURLToPath(url)) : '';
      if (file.startsWith('..') || !/\.[cm]?js$/.test(file) || !fs.existsSync(file)) continue;
      const lines = files.get(file) ?? new Map();
      const source = fs.readFileSync(file, 'utf8').replace(/^\ufeff/, '');
      linesRun(source, functions).forEach((ran, line) => lines.set(line, lines.get(line) || ran));
      files.set(file, lines);
    }
  }
  const record = (file) => [`SF:${file}`, ...[...files.get(file)].map((entry) => `DA:${entry}`), 'end_of_record', ''];
  return [...files.keys()].sort().map((file) => record(file).join('\n')).join('');
};
