// How each test runner runs, enumerates and measures coverage.
// `test` and `enumerate` return [{file, title, status, message}]; `coverage` returns lcov text.
'use strict';

const { spawnSync } = require('child_process');
const fs = require('fs');
const os = require('os');
const path = require('path');
const { v8Lcov } = require('./v8-lcov.cjs');

const NO_TITLE = '(?!)';

const scratch = (name) => path.join(fs.mkdtempSync(path.join(os.tmpdir(), 'run-')), name);

// Output goes to a file: a pipe would stay open for as long as any process that the tests leave behind.
function run([program, ...args], env = {}) {
  const output = scratch('output');
  const stdio = ['ignore', fs.openSync(output, 'w'), 'inherit'];
  const { error } = spawnSync(program, args, { stdio, env: { ...process.env, ...env } });
  if (error) throw new Error(`can't run ${program}: ${error.message}`);
  const text = fs.readFileSync(output, 'utf8');
  process.stdout.write(text);
  return text;
}

function reported(command) {
  const report = scratch('report.json');
  run(command(report));
  return JSON.parse(fs.readFileSync(report, 'utf8'));
}

function lcovFrom(command) {
  const folder = scratch('coverage');
  run(command(folder));
  return fs.readFileSync(path.join(folder, 'lcov.info'), 'utf8');
}

// c8 follows source maps. Without it, V8's own counts serve for files that run as they are written.
function v8Coverage(commands) {
  const counts = scratch('v8');
  commands.forEach((command) => run(command, { NODE_V8_COVERAGE: counts }));
  if (spawnSync('c8', ['--version']).status !== 0) return v8Lcov(counts);
  return lcovFrom((folder) => ['c8', 'report', '-r', 'lcovonly', '--temp-directory', counts, '-o', folder]);
}

const mochaCommand = (settings, extra) => ['mocha', '--exit', ...settings.arguments, ...extra, ...settings.tests];

function mocha(settings, extra) {
  const report = reported((file) => mochaCommand(settings, [...extra, '--no-bail', '-R', 'json', '-O', `output=${file}`]));
  const key = (test) => `${test.file}::${test.fullTitle}`;
  const pending = report.pending.map(key);
  return report.tests.map((test) => {
    // A skipped test has neither a duration nor a speed, which tells it from a namesake that ran.
    const skipped = pending.includes(key(test)) && !test.speed;
    const failed = Object.keys(test.err).length > 0;
    if (failed) console.log(`FAILED ${test.fullTitle}: ${test.err.message}`);
    const status = failed ? 'failed' : skipped ? 'skipped' : 'passed';
    return { file: test.file ?? '.', title: test.fullTitle, status, message: test.err.message };
  });
}

// Jest and Vitest write the same report. A pattern that matches no title makes them list every test.
function jestLike(command, reportOptions, coverageOptions) {
  const results = (settings, extra) =>
    reported((file) => command(settings, [...extra, ...reportOptions(file)])).testResults.flatMap((suite) =>
      suite.assertionResults.map((test) => ({
        file: suite.name,
        title: [...test.ancestorTitles, test.title].join(' '),
        status: ['passed', 'failed'].includes(test.status) ? test.status : 'skipped',
        message: test.failureMessages?.[0],
      })),
    );
  return {
    test: (settings) => results(settings, []),
    enumerate: (settings) => results(settings, [`--testNamePattern=${NO_TITLE}`]),
    coverage: (settings) => lcovFrom((folder) => command(settings, coverageOptions(folder))),
  };
}

// A point is a test unless points are nested in it; a parent counts only when it fails by itself.
// node:test names parents with "# Subtest:", and tape names groups with any comment.
function parseTap(file, text) {
  const results = [];
  const open = [];
  let [previousDepth, blockEnd, group] = [0, null, ''];
  for (const line of text.split(/\r?\n/)) {
    const depth = Math.floor(line.search(/\S|$/) / 4);
    const [, subtest] = /^\s*# Subtest: (.*)/.exec(line) ?? [];
    const [, not, title, directive] = /^\s*(not )?ok \d+(?: -)? ?(.*?)(?: # (skip|todo)\b.*)?$/i.exec(line) ?? [];
    if (blockEnd !== null) {
      if (line === blockEnd) blockEnd = null;
    } else if (/^\s+---$/.test(line)) {
      blockEnd = line.replace('---', '...');
    } else if (subtest !== undefined) {
      open.length = depth;
      open[depth] = { title: subtest, first: results.length };
    } else if (line.startsWith('# ') && open.length === 0) {
      group = line.slice(2);
    } else if (title !== undefined) {
      const status = directive ? 'skipped' : not ? 'failed' : 'passed';
      const children = depth < previousDepth ? results.slice(open[depth]?.first ?? results.length) : [];
      if (children.length === 0) {
        const titles = [group, ...open.slice(0, depth).map((parent) => parent.title), title];
        results.push({ file, title: titles.filter(Boolean).join(' '), status });
      } else if (status === 'failed' && children.every((child) => child.status !== 'failed')) {
        children.forEach((child) => (child.status = 'failed'));
      }
      previousDepth = depth;
    }
  }
  return results;
}

// These runners can't list tests without running them, so a second run stands in.
function tapLike(options) {
  const command = (settings, file) => [process.execPath, ...options, ...settings.arguments, file];
  const test = (settings) => settings.tests.flatMap((file) => parseTap(file, run(command(settings, file))));
  const coverage = (settings) => v8Coverage(settings.tests.map((file) => command(settings, file)));
  return { test, enumerate: test, coverage };
}

exports.runners = {
  mocha: {
    test: (settings) => mocha(settings, []),
    enumerate: (settings) => mocha(settings, ['--dry-run']),
    coverage: (settings) => v8Coverage([mochaCommand(settings, [])]),
  },
  jest: jestLike(
    (settings, extra) => ['jest', '--ci', '--forceExit', ...settings.arguments, ...extra, '--runTestsByPath', ...settings.tests],
    (file) => ['--coverage=false', '--json', `--outputFile=${file}`],
    (folder) => ['--coverage', '--coverageReporters=lcovonly', `--coverageDirectory=${folder}`],
  ),
  vitest: jestLike(
    (settings, extra) => ['vitest', 'run', ...settings.arguments, ...extra, ...settings.tests],
    (file) => ['--reporter=json', `--outputFile=${file}`],
    (folder) => ['--coverage.enabled', '--coverage.reporter=lcovonly', `--coverage.reportsDirectory=${folder}`],
  ),
  // Before this option existed, TAP was all that node:test wrote.
  'node-test': tapLike(spawnSync(process.execPath, ['--test-reporter=tap', '-v']).status === 0 ? ['--test-reporter=tap'] : []),
  tap: tapLike([]),
};
