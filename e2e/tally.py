"""Counts the cases of a suite."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


class CheckError(Exception):
    """The product or a harness did not do what a case needs."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise CheckError(otherwise)


class Tally:
    """A case fails when it raises, and the run goes on to the next."""

    def __init__(self) -> None:
        self.passed = 0
        self.failed = 0

    @contextmanager
    def case(self, name: str) -> Iterator[None]:
        try:
            yield
        except (CheckError, OSError, subprocess.SubprocessError) as error:
            self.failed += 1
            print(f"FAIL {name}: {error}", flush=True)
        else:
            self.passed += 1
            print(f"ok   {name}", flush=True)

    def finish(self) -> NoReturn:
        """`cargo xtask e2e` adds up these last lines."""
        print(f"{self.passed} passed, {self.failed} failed")
        sys.exit(1 if self.failed or not self.passed else 0)
