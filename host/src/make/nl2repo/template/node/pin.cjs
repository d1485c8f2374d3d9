// Writes to /pinned a manifest with the dependencies of the package in the current folder, and npm's lock of it.
'use strict';

const { execFileSync } = require('child_process');
const fs = require('fs');

const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8').replace(/^\ufeff/, ''));
const writeJson = (file, value) => fs.writeFileSync(file, `${JSON.stringify(value, null, 2)}\n`);

const wishes = readJson('/pinning/wishes.json');
const own = fs.existsSync('package.json') ? readJson('package.json') : {};
const declared = Object.entries({ ...own.peerDependencies, ...own.devDependencies, ...own.dependencies });
const isLocal = ([name, range]) => name === own.name || /^(file|link|workspace):/.test(range);
const dependencies = Object.fromEntries(declared.filter((entry) => !isLocal(entry)));
const runner = [...wishes.runner];
if (runner.includes('vitest')) runner.push(`@vitest/coverage-v8@${dependencies.vitest ?? '*'}`);
const missing = runner.filter((name) => !(name.replace(/(.)@.*/, '$1') in dependencies));

// npm keeps the versions in the repository's own lock where it can.
if (fs.existsSync('package-lock.json')) fs.copyFileSync('package-lock.json', '/pinned/package-lock.json');
process.chdir('/pinned');
writeJson('package.json', { name: 'dependencies', private: true, dependencies, overrides: own.overrides });
const flags = ['--package-lock-only', '--ignore-scripts', '--legacy-peer-deps', '--no-audit', '--save-exact'];
execFileSync('npm', ['install', ...flags, '--omit-lockfile-registry-resolved', '--', ...missing, ...wishes.dependencies], {
  stdio: 'inherit',
});
