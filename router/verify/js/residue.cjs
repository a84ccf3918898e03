// Finds what a job has left behind in the process. jsdom and Node's own modules live outside the job's
// context, so a job that follows prototypes can reach objects that the next job will use.
'use strict';

const { retire } = require('./channel.cjs');

const { getOwnPropertyDescriptor, getPrototypeOf, isExtensible, ownKeys } = Reflect;
const { is } = Object;

const BUILT_INS = [Object, Function, Array, String, Number, RegExp, Promise, Map, Set, WeakMap, JSON, Reflect];
const NODE_MODULES = ['buffer', 'events', 'stream', 'url', 'util'];
const SHARED_PACKAGE =
  /node_modules\/(jsdom|cssstyle|cssom|domexception|symbol-tree|tough-cookie|whatwg-url|jest-mock|jest-environment-jsdom)\//;
// Jest sets these on every run.
const RESET_BY_JEST = { __proto__: null, prepareStackTrace: true, stackTraceLimit: true };

// This code runs after the job has, so it uses no method that the job could have replaced.
function stateOf(object) {
  const keys = ownKeys(object);
  const state = [getPrototypeOf(object), isExtensible(object)];
  for (let i = 0; i < keys.length; i++) {
    if (RESET_BY_JEST[keys[i]]) continue;
    const { value, get, set, writable } = getOwnPropertyDescriptor(object, keys[i]);
    state[state.length] = keys[i];
    state[state.length] = get ?? value;
    state[state.length] = set ?? writable;
  }
  return state;
}

function record(roots, seen) {
  const records = [];
  const pending = [...roots];
  while (pending.length) {
    const object = pending.pop();
    if (Object(object) !== object || seen.has(object) || ArrayBuffer.isView(object)) continue;
    seen.add(object);
    const state = stateOf(object);
    records.push({ object, state });
    for (const value of state) pending.push(value);
  }
  return records;
}

function hasChanged(records) {
  for (let r = 0; r < records.length; r++) {
    const { object, state } = records[r];
    const now = stateOf(object);
    if (now.length !== state.length) return true;
    for (let i = 0; i < now.length; i++) if (!is(now[i], state[i])) return true;
  }
  return false;
}

/** Any function from outside the context leads, by `.constructor`, to one that compiles code out here. */
function tripwireCompilers() {
  for (const example of [function () {}, async function () {}, function* () {}, async function* () {}]) {
    const prototype = getPrototypeOf(example);
    const compile = prototype.constructor;
    const value = function (...source) {
      retire('compiled code outside its context');
      return compile(...source);
    };
    Object.defineProperties(value, { name: { value: compile.name }, prototype: { value: prototype } });
    Object.defineProperty(prototype, 'constructor', { value });
  }
}

/** Returns a check to run after each job. It gives a result of its own if Jest's cannot be trusted. */
function watchProcess() {
  tripwireCompilers();
  const seen = new Set([globalThis, process]);
  const builtIns = record(BUILT_INS, seen);
  const shared = record(
    [
      ...[Error, TypeError, Date, Math, Symbol, Uint8Array, [][Symbol.iterator]()],
      ...NODE_MODULES.map((name) => require(name)),
      ...Object.values(require.cache)
        .filter(({ filename }) => SHARED_PACKAGE.test(filename))
        .map(({ exports }) => exports),
    ],
    seen,
  );
  const pending = () => process.getActiveResourcesInfo().filter((kind) => !/Pipe|TTY/.test(kind)).length;
  const idle = pending();
  return () => {
    if (hasChanged(builtIns)) {
      retire("changed Node's built-in objects");
      return { errors: ["The answer tampered with the test run: changed Node's built-in objects; "] };
    }
    if (hasChanged(shared)) retire('changed a shared object');
    if (pending() > idle) retire('left work pending');
    return null;
  };
}

module.exports = { watchProcess };
