"""Why a file cannot be edited."""

from mpikit.model.errors import MpikitError
from mpikit.model.wording import file_and_line


class EditError(MpikitError):
    """The file stays as it was."""

    def __init__(self, file: str, reason: str, hint: str, line: int | None = None) -> None:
        super().__init__(file, reason, hint, line)
        self.file, self.reason, self.hint, self.line = file, reason, hint, line

    def __str__(self) -> str:
        return f"{file_and_line(self.file, self.line)}: {self.reason}; {self.hint}"
