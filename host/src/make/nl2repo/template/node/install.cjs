// Builds the package in the current folder as its manifest says, and puts its commands in $PREFIX/bin.
'use strict';

const { spawnSync } = require('child_process');
const fs = require('fs');
const path = require('path');

const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8').replace(/^\ufeff/, ''));

function build(scripts) {
  const own = scripts.build && [scripts.prebuild, scripts.build, scripts.postbuild].filter(Boolean);
  for (const command of own || (fs.existsSync('tsconfig.json') ? ['tsc'] : [])) {
    const { status } = spawnSync(command, { shell: true, stdio: 'inherit' });
    if (status !== 0) console.log(`The build's command \`${command}\` ended with status ${status}.`);
  }
}

function linkCommands({ name = '', bin = {} }) {
  const folder = path.join(process.env.PREFIX, 'bin');
  fs.mkdirSync(folder, { recursive: true });
  for (const [command, file] of Object.entries(typeof bin === 'string' ? { [name]: bin } : bin)) {
    if (!fs.existsSync(file)) continue;
    fs.chmodSync(file, 0o755);
    fs.symlinkSync(path.resolve(file), path.join(folder, path.basename(command)));
  }
}

const manifest = fs.existsSync('package.json') ? readJson('package.json') : {};
if (readJson(path.join(__dirname, 'settings.json')).needs_build) build(manifest.scripts ?? {});
linkCommands(manifest);
