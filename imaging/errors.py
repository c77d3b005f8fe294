"""The one error that bad input raises."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager


class RefusedFile(Exception):
    """A file that cannot be used. Its text is one line that names the file and the cause."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name = name
        self.cause = cause

    def __str__(self) -> str:
        return printable(f"{self.name}: {self.cause}")


@contextmanager
def refusing(name: str, failure: str) -> Iterator[None]:
    """Turns the system's errors into refusals. `failure` is, for one, "cannot be read"."""
    try:
        yield
    except OSError as error:
        raise RefusedFile(name, f"{failure}: {(error.strerror or str(error)).lower()}") from error


def printable(line: str) -> str:
    """A name may hold line breaks, terminal escapes, or bytes that are not UTF-8."""
    return "".join(letter if _is_harmless(letter) else "\N{REPLACEMENT CHARACTER}" for letter in line)


def _is_harmless(letter: str) -> bool:
    return unicodedata.category(letter) not in ("Cc", "Cs", "Zl", "Zp")
