// Jest's module loader, which here keeps compiled libraries between jobs and notices when a job loads
// anything that reaches outside its own context.
'use strict';

const path = require('node:path');
const Runtime = require('jest-runtime').default;

const { retire } = require('./channel.cjs');

const CONTAINED =
  /^(react(\/jsx-runtime)?|react-dom(\/client|\/test-utils)?|react-router(-dom)?|fetch-mock|whatwg-fetch|@testing-library\/(react|dom|user-event|jest-dom(\/extend-expect)?))$/;
const WRAPPER = 'Object.<anonymous>';

const libraries = new Map();

module.exports = class WarmRuntime extends Runtime {
  constructor(config, environment, ...rest) {
    super(config, environment, ...rest);
    if (!environment.isContained) retire('an environment chosen by the test');
  }

  inJob(file) {
    return file.startsWith(this._config.rootDir + path.sep);
  }

  noteImport(from, name) {
    if (!name || !this.inJob(from) || CONTAINED.test(name)) return;
    if (name.startsWith('.') && this.inJob(path.resolve(path.dirname(from), name))) return;
    // A module that is not there loads nothing, and is a common mistake.
    if (this._resolver.isCoreModule(name) || this._resolveCjsModule(from, name)) retire(`imported ${name}`);
  }

  requireModule(from, name, ...rest) {
    this.noteImport(from, name);
    return super.requireModule(from, name, ...rest);
  }

  transformFile(file, options) {
    return libraries.has(file) ? '' : super.transformFile(file, options);
  }

  createScriptFromCode(code, file) {
    if (libraries.has(file)) return libraries.get(file);
    const script = super.createScriptFromCode(code, file);
    if (this.inJob(file)) return confined(script, file === this._testPath);
    libraries.set(file, script);
    return script;
  }
};

/** Withhold `module.parent`, `require.cache` and the like, which lead to every loaded module. */
function confined(script, isTest) {
  return {
    runInContext(...options) {
      const body = script.runInContext(...options)[WRAPPER];
      return {
        [WRAPPER](module, exports, require, folder, file, jest) {
          const bareModule = {
            get exports() {
              return module.exports;
            },
            set exports(value) {
              module.exports = value;
            },
          };
          const bareRequire = (name) => {
            if (name === '@jest/globals' && !isTest) throw new Error('The answer tampered with the test run: used jest; ');
            return require(name);
          };
          bareRequire.resolve = (name) => require.resolve(name);
          body.call(exports, bareModule, exports, bareRequire, folder, file, isTest ? jest : undefined);
        },
      };
    },
  };
}
