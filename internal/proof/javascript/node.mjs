// A reporter for node:test that writes a JSON line for each test.
import { relative, resolve } from 'node:path';

export default async function* report(events) {
  const paths = new Map();
  const uncaught = new Map();
  for await (const { type, data } of events) {
    const file = resolve(data?.file ?? '');
    const path = () => [...(paths.get(file) ?? []).slice(0, data.nesting), data.name];
    if (type === 'test:start') paths.set(file, path());
    if (type === 'test:stderr' || type === 'test:stdout') process.stderr.write(data.message);
    if (type === 'test:stderr' && /^\w*Error\b/.test(data.message)) uncaught.set(file, data.message);
    if ((type !== 'test:pass' && type !== 'test:fail') || data.details?.type === 'suite') continue;

    // A file that defines no test, or does not load, is reported under its own name.
    const isFile = data.nesting === 0 && resolve(data.name) === file;
    const error = data.details?.error;
    const cause = error?.cause ?? error;
    const unrun = data.skip !== undefined || data.todo !== undefined || ['cancelledByParent', 'subtestsFailed'].includes(error?.failureType);
    yield JSON.stringify({
      group: file,
      path: isFile ? [relative('.', file)] : path(),
      status: unrun ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed',
      message: isFile ? uncaught.get(file) : cause && `${cause.name}: ${cause.message}`,
    }) + '\n';
  }
}
