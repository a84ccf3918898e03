// Jest insists on a reporter; the results are read from its return value.
module.exports = class SilentReporter {};
