// Prints the share of the expected tests that a CTRF report shows as passed.
//
// usage: score.cjs EXPECTED REPORT
'use strict';

const fs = require('fs');

const readJson = (file) => JSON.parse(fs.readFileSync(file, 'utf8').replace(/^\ufeff/, ''));

function passedTests(report) {
  try {
    const { tests } = readJson(report).results;
    const passed = new Set(tests.map((test) => test.name));
    tests.filter((test) => test.status !== 'passed').forEach((test) => passed.delete(test.name));
    return passed;
  } catch (error) {
    console.error(`The tests left no report: ${error.message}`);
    return new Set();
  }
}

const expected = [...new Set(readJson(process.argv[2]).tests)];
const passed = passedTests(process.argv[3]);
const passes = expected.filter((test) => passed.has(test)).length;
console.error(`Score: ${passes}/${expected.length}`);
console.log(String(expected.length ? passes / expected.length : 0));
