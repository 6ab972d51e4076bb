"""An error that says what to do about it."""


class AdvisedError(Exception):
    def __init__(self, cause: str, advice: str = "", *, is_unset: bool = False) -> None:
        """`is_unset` is true if the server's address has not been given."""
        super().__init__(f"{cause}; {advice}" if advice else cause)
        self.cause, self.advice, self.is_unset = cause, advice, is_unset
