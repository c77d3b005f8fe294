"""The one error that bad input raises."""


class RefusedFile(Exception):
    """A file that cannot be used. Its text is one line that names the file and the cause."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name = name
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"
