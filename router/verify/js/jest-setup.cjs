// Installs the guard in Jest, after every other setup file.
'use strict';

const { afterAll, afterEach, expect } = require('@jest/globals');

const { matchers, customEqualityTesters = [] } = globalThis[Symbol.for('$$jest-matchers-object')];

require('./guard.cjs')({
  expect,
  afterEach,
  afterAll,
  matcherTables: [matchers, customEqualityTesters],
  load(name) {
    try {
      return require(name);
    } catch {
      return {}; // the test's own import will report it
    }
  },
});
