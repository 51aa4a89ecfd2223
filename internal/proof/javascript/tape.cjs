// Loaded by tape before the tests, to write a JSON line for each of them.
const { appendFileSync } = require('fs');
const tape = require(require.resolve('tape', { paths: [process.cwd()] }));

const tests = new Map();
const tell = ({ path, status, message }) =>
  appendFileSync(process.env.NIGHTSHIFT_REPORT, JSON.stringify({ path, status, message }) + '\n');

tape.createStream({ objectMode: true }).on('data', (row) => {
  const test = tests.get(row.test);
  if (row.type === 'test') {
    const path = [...(tests.get(row.parent)?.path ?? []), row.name];
    tests.set(row.id, { path, status: 'skipped' });
    tell({ path, status: 'started' });
  } else if (row.type === 'end') {
    tell(test);
  } else if (row.type === 'assert' && !row.skip && !row.todo && test.status !== 'failed') {
    const thrown = row.operator === 'error' || row.operator === 'fail';
    Object.assign(test, { status: row.ok ? 'passed' : 'failed', message: `${thrown ? 'Error' : 'AssertionError'}: ${row.name}` });
    if (!row.ok) process.exitCode = 1;
  }
});
