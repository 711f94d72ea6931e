"""Why an edit to a template cannot be made."""


class UncertainError(Exception):
    """The edit might change what the template prints in some other way than it should."""

    def __init__(self, reason: str, offset: int) -> None:
        super().__init__(reason)
        self.reason, self.offset = reason, offset
