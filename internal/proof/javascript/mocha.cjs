// A reporter for Mocha that writes a JSON line for each test.
const { appendFileSync } = require('fs');

module.exports = function report(runner) {
  const tell = (status) => (test, error) => {
    if (test.type !== 'test') return;
    const message = error ? `${error.name}: ${error.message}` : '';
    console.log(status, test.fullTitle(), message);
    appendFileSync(process.env.NIGHTSHIFT_REPORT, JSON.stringify({ group: test.file, path: test.titlePath(), status, message }) + '\n');
  };
  runner.on('test', tell('started')).on('pass', tell('passed')).on('fail', tell('failed')).on('pending', tell('skipped'));
};
