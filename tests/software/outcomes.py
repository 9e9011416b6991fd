"""outcomes.py MODULE FILE: runs a unittest module, and writes a line to FILE for each test."""

import sys
import unittest
from pathlib import Path


class Result(unittest.TextTestResult):
    passed: list[unittest.TestCase]

    def startTestRun(self) -> None:  # noqa: N802
        self.passed = []

    def addSuccess(self, test: unittest.TestCase) -> None:  # noqa: N802
        super().addSuccess(test)
        self.passed.append(test)


def main(module: str, path: str) -> None:
    tests = unittest.defaultTestLoader.loadTestsFromName(module)
    result = unittest.TextTestRunner(resultclass=Result).run(tests)
    assert isinstance(result, Result)
    lines = [f"passed {test.id()}\n" for test in result.passed]
    lines += [f"skipped {test.id()}\n" for test, _ in result.skipped]
    lines += [f"failed {test.id()}\n" for test, _ in result.failures + result.errors]
    Path(path).write_text("".join(lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
