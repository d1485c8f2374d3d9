// Runs the hidden tests and writes one report to descriptor 3: CTRF for tests, lcov for coverage.
//
// usage: run.cjs test|enumerate|coverage
'use strict';

const fs = require('fs');
const path = require('path');
const { runners } = require('./runners.cjs');

const WORKSPACE = '/workspace';
const ANSWER = 3;

const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8').replace(/^\ufeff/, ''));

// Runners read their options from package.json too. The reference's replace the submission's.
function restoreRunnerOptions(options) {
  let manifest = {};
  try {
    manifest = { ...readJson('package.json') };
  } catch {
    console.log('The submission has no readable package.json.');
  }
  for (const key of ['babel', 'jest', 'mocha']) manifest[key] = options[key];
  fs.rmSync('package.json', { force: true, recursive: true });
  fs.writeFileSync('package.json', JSON.stringify(manifest, null, 2));
}

// Lets tests import the package by its name.
function linkPackage(name) {
  const link = path.join('node_modules', name);
  fs.mkdirSync(path.dirname(link), { recursive: true });
  fs.rmSync(link, { force: true });
  fs.symlinkSync(WORKSPACE, link);
}

// An ID is the file and the full title. A repeated one is numbered, so that each test counts once.
function ctrf(tool, results) {
  const seen = new Map();
  const summary = { tests: results.length, passed: 0, failed: 0, pending: 0, skipped: 0, other: 0, start: 0, stop: 0 };
  const tests = results.map(({ file, title, status, message }) => {
    const id = `${path.relative(WORKSPACE, path.resolve(file))}::${title.trim()}`;
    seen.set(id, (seen.get(id) ?? 0) + 1);
    summary[status] += 1;
    return { name: seen.get(id) > 1 ? `${id} #${seen.get(id)}` : id, status, duration: 0, message };
  });
  const report = { reportFormat: 'CTRF', specVersion: '0.0.0', results: { tool: { name: tool }, summary, tests } };
  return `${JSON.stringify(report, null, 1)}\n`;
}

const settings = readJson(path.join(__dirname, 'settings.json'));
const mode = process.argv[2];
process.chdir(WORKSPACE);
// The submission's commands come last, so that none can stand in for the runner.
process.env.PATH += `:/node_modules/.bin:${process.env.PREFIX}/bin`;
restoreRunnerOptions(settings.package_options);
settings.modules.forEach(linkPackage);
const answer = runners[settings.runner][mode](settings);
fs.writeFileSync(ANSWER, mode === 'coverage' ? answer : ctrf(settings.runner, answer));
