from mpikit.model.errors import MpikitError


class EditError(MpikitError):
    """The file stays as it was."""

    def __init__(self, file: str, reason: str, hint: str, line: int | None = None) -> None:
        super().__init__(file, reason, hint, line)
        self.file, self.reason, self.hint, self.line = file, reason, hint, line

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        return f"{place}: {self.reason}; {self.hint}"
