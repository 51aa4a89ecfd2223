// A reporter for node:test that writes a JSON line for each test.
export default async function* report(events) {
  const paths = new Map();
  for await (const { type, data } of events) {
    if (type === 'test:stderr' || type === 'test:stdout') process.stderr.write(data.message);
    if (type === 'test:start') {
      paths.set(data.file, [...(paths.get(data.file) ?? []).slice(0, data.nesting), data.name]);
    }
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    // A file that defines no test, or does not load, is reported under its own name.
    if (data.details?.type === 'suite' || (data.nesting === 0 && data.file?.endsWith(data.name.replace(/^\.\//, '')) && /\.[cm]?[jt]sx?$/.test(data.name))) continue;
    const error = data.details?.error;
    const cause = error?.cause ?? error;
    const unrun = data.skip !== undefined || data.todo !== undefined || error?.failureType === 'cancelledByParent';
    yield JSON.stringify({
      group: data.file,
      path: [...(paths.get(data.file) ?? []).slice(0, data.nesting), data.name],
      status: unrun || error?.failureType === 'subtestsFailed' ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed',
      message: cause ? `${cause.name}: ${cause.message}` : '',
    }) + '\n';
  }
}
