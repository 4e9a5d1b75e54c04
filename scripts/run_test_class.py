"""Runs unittest for CTest, which must be able to tell a skip from a pass by the exit status."""
import sys
import unittest

SKIPPED = 77  # the SKIP_RETURN_CODE of scripts/cmake/targets.cmake


def main() -> int:
    result = unittest.main(module=None, exit=False, verbosity=2).result
    if not result.wasSuccessful():
        return 1
    if result.skipped or result.expectedFailures:
        return SKIPPED
    return 0 if result.testsRun else 1


if __name__ == "__main__":
    sys.exit(main())
