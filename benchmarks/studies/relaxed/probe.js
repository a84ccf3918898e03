// Appended to a test file. It ends each test with an error that says where the test failed and what
// the page showed. Nothing here decides a verdict: it only suggests changes for Jest to try.
function __specrouteProbe(test, selectors) {
  const LONGEST_REPORT = 1700; // the verifier cuts longer messages
  const LONGEST_TEXT = 120;
  const all = (selector) => (typeof document === 'undefined' ? [] : [...document.querySelectorAll(selector)]);
  const tidy = (text) => text.replace(/\s+/g, ' ').trim();
  const ownText = (element) =>
    tidy([...element.childNodes].map((node) => (node.nodeType === 3 ? node.textContent : '')).join(''));
  const texts = () =>
    [...new Set(all('body :not(script, style)').map(ownText))].filter((text) => text && text.length <= LONGEST_TEXT);
  const describeControl = (element) => {
    const names = ['data-testid', 'placeholder', 'aria-label', 'name'].map((name) => element.getAttribute(name));
    const labels = [element, ...(element.labels ?? [])].map((each) => each.textContent);
    return tidy([...labels, ...names].join(' ')).slice(0, 50);
  };
  let statement = null;
  let before = [];
  let failure = null;

  // fetch-mock keeps no record of a request that it refuses, but warns of it.
  const unmocked = [];
  const { warn } = console;
  console.warn = (message) => unmocked.push(...(/^Unmatched \w+ to (\S+)$/.exec(message)?.slice(1) ?? []));

  return {
    enter(position, acts) {
      statement = position;
      if (acts) before = texts();
    },
    fail(error) {
      const message = String(error?.message).replace(/\u001b\[[0-9;]*m/g, '');
      const received = /^Received(?: length)?: +(\d{1,9})$/m.exec(message);
      failure = {
        statement,
        missed_query: /^(Unable to find|Found a label)/.test(message),
        ambiguous_query: message.startsWith('Found multiple elements'),
        received: received && Number(received[1]),
        fields: all(selectors.fields).map(describeControl),
        buttons: all(selectors.buttons).map(describeControl),
        unmocked,
      };
    },
    report() {
      console.warn = warn;
      const fresh = texts().filter((text) => !before.includes(text));
      const report = { test, failure, fresh, stale: texts().filter((text) => before.includes(text)) };
      const lists = [report.stale, fresh, ...Object.values(failure ?? {}).filter(Array.isArray)];
      while (JSON.stringify(report).length > LONGEST_REPORT) {
        lists.reduce((longest, list) => (list.length > longest.length ? list : longest)).pop();
      }
      throw new Error(`specroute-probe ${JSON.stringify(report)}`);
    },
  };
}
