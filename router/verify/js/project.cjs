// Runs one test file with a project's own Jest or Vitest, in a copy of that project, and reports.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { createRequire } = require('node:module');

const { describeError, fromJest, sendReport } = require('./channel.cjs');

const here = (name) => path.join(__dirname, name);

async function runJest(test) {
  const jest = require.resolve('jest');
  const cli = createRequire(jest).resolve('jest-cli');
  const { readConfigs } = createRequire(cli)('jest-config');
  const { configs } = await readConfigs({}, [process.cwd()]);
  const owners = configs.filter(({ rootDir }) => test.startsWith(rootDir + path.sep));
  const [owner = configs[0]] = owners.sort((a, b) => b.rootDir.length - a.rootDir.length);
  const options = {
    _: [test],
    runTestsByPath: true,
    runInBand: true,
    passWithNoTests: true,
    ci: true,
    silent: true,
    coverage: false,
    collectCoverage: false,
    bail: 0,
    watchman: false,
    reporters: [here('silent-reporter.cjs')],
    setupFilesAfterEnv: [...owner.setupFilesAfterEnv, here('jest-setup.cjs')],
  };
  const { results } = await require(jest).runCLI(options, [process.cwd()]);
  return results.testResults.map(fromJest);
}

async function runVitest(test) {
  const { createVitest } = await import('vitest/node');
  const outputFile = path.join(fs.mkdtempSync(here('results-')), 'results.json');
  const vitest = await createVitest('test', {
    watch: false,
    silent: true,
    allowOnly: true,
    passWithNoTests: true,
    bail: 0,
    cache: false,
    coverage: { enabled: false },
    reporters: [['json', { outputFile }]],
  });
  for (const project of vitest.projects) project.config.setupFiles.push(here('vitest-setup.mjs'));
  await vitest.start([test]);
  if (!fs.existsSync(outputFile)) return [];
  const unhandled = vitest.state.getUnhandledErrors().map(describeError);
  return JSON.parse(fs.readFileSync(outputFile, 'utf8'))
    .testResults.filter(({ name }) => name === test)
    .map(({ assertionResults, message }) => ({
      tests: assertionResults,
      errors: [...(message ? [message] : []), ...unhandled],
    }));
}

async function main() {
  const { secret, runner, test, answer, guard } = JSON.parse(fs.readFileSync(here('job.json'), 'utf8'));
  fs.unlinkSync(here('job.json'));
  process.env.SPECROUTE_JOB = JSON.stringify({ ...guard, answer: path.resolve(answer) });
  try {
    const results = await (runner === 'vitest' ? runVitest : runJest)(path.resolve(test));
    if (!results.length) throw { message: `its configuration does not count ${test} as a test file` };
    sendReport(secret, {
      tests: results.flatMap((result) => result.tests),
      errors: results.flatMap((result) => result.errors),
    });
  } catch (error) {
    sendReport(secret, { broken: `the project's ${runner} did not run: ${describeError(error)}` });
  }
}

main();
