"""Runs chosen tests with pytest, or else unittest, and reports each as a JSON line.

Usage: driver.py PATH... [-- NAME...]
"""
import json
import os
import sys
import unittest

cut = sys.argv.index("--")
paths, names = sys.argv[1:cut], set(sys.argv[cut + 1 :])
report = open(os.environ["NIGHTSHIFT_REPORT"], "a", buffering=1)

# As "python -m pytest" has it. The tree's sources go before any installed copy.
sys.path[0] = os.getcwd()
if os.path.isdir("src") and not os.path.exists("src/__init__.py"):
    sys.path.insert(1, os.path.abspath("src"))


def tell(group, path, status, error=None):
    message = "" if error is None else "%s: %s" % (type(error).__name__, str(error)[:2000])
    report.write(json.dumps({"group": group, "path": path, "status": status, "message": message}) + "\n")


def run_pytest(pytest):
    def identify(item):
        group, _, rest = item.nodeid.partition("::")
        name, bracket, case = rest.partition("[")
        return group, name.split("::") + ([bracket + case] if bracket else [])

    class Reporter:
        def pytest_collection_modifyitems(self, items):
            items[:] = [item for item in items if not names or names.intersection(identify(item)[1])]

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_protocol(self, item):
            self.status, self.error = "skipped", None
            tell(*identify(item), "started")
            yield
            tell(*identify(item), self.status, self.error)

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_makereport(self, call):
            result = (yield).get_result()
            if self.status == "failed":
                return
            if result.failed:
                self.status, self.error = "failed", call.excinfo and call.excinfo.value
            elif result.passed and call.when == "call" and not hasattr(result, "wasxfail"):
                self.status = "passed"

        @pytest.hookimpl(tryfirst=True)
        def pytest_cmdline_main(self, config):
            # The workers of pytest-xdist would not have this plugin.
            config.option.numprocesses, config.option.dist = 0, "no"

    return pytest.main(["-q", "--maxfail=0", "--continue-on-collection-errors", *paths], plugins=[Reporter()])


class Result(unittest.TextTestResult):
    def startTest(self, test):
        super().startTest(test)
        self.status, self.error = "skipped", None
        self.tell(test, "started")

    def stopTest(self, test):
        super().stopTest(test)
        self.tell(test, self.status, self.error)

    def tell(self, test, status, error=None):
        tell(type(test).__module__, [type(test).__name__, test.id().rpartition(".")[2]], status, error)

    def addSuccess(self, test):
        super().addSuccess(test)
        self.status = "passed"

    def addFailure(self, test, err):
        super().addFailure(test, err)
        self.status, self.error = "failed", err[1]

    def addError(self, test, err):
        super().addError(test, err)
        self.status, self.error = "failed", err[1]

    def addSubTest(self, test, subtest, err):
        super().addSubTest(test, subtest, err)
        if err:
            self.status, self.error = "failed", err[1]


def discover(path):
    folder, pattern = (path, "test*.py") if os.path.isdir(path) else os.path.split(path)
    top = folder = os.path.abspath(folder)
    while os.path.exists(os.path.join(top, "__init__.py")):
        top = os.path.dirname(top)
    return unittest.TestLoader().discover(folder, pattern, top)


def chosen(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from chosen(test)
        elif not names or test.id().rpartition(".")[2] in names:
            yield test


def run_unittest():
    below = [name for name in ("test", "tests") if os.path.isdir(name) and not os.path.exists(name + "/__init__.py")]
    tests = [test for path in paths + (below if paths == ["."] else []) for test in chosen(discover(path))]
    return not unittest.TextTestRunner(resultclass=Result).run(unittest.TestSuite(tests)).wasSuccessful()


if __name__ == "__main__":
    try:
        import pytest
    except ImportError:
        pytest = None
    sys.exit(run_pytest(pytest) if pytest else run_unittest())
