"""Why a file, or a record in one, gave no write-up."""


class UnreadableError(Exception):
    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


class NotAWriteUpError(Exception):
    """Nothing is wrong with the file; it is an index, say."""
