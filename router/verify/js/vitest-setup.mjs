// Installs the guard in Vitest, after every other setup file.
import { createRequire } from 'node:module';
import { afterAll, afterEach, chai, expect } from 'vitest';

const libraries = {};
for (const name of JSON.parse(process.env.SPECROUTE_JOB).libraries) {
  // If one is missing, the test's own import will report it.
  libraries[name] = await import(/* @vite-ignore */ name).catch(() => ({}));
}

createRequire(import.meta.url)('./guard.cjs')({
  expect,
  afterEach,
  afterAll,
  matcherTables: [
    chai.Assertion.prototype,
    globalThis[Symbol.for('$$jest-matchers-object')]?.customEqualityTesters ?? [],
  ],
  load: (name) => libraries[name],
});
