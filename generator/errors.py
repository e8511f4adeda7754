"""The errors that a user can mend. The command prints them without a traceback and exits with status 2."""


class CurvesmithError(Exception):
    """Bad input or a missing tool. The message says where, why and what to do."""


class SpecError(CurvesmithError):
    """A fault in one key of a spec. `where` is "file:line", or the option that set the key."""

    def __init__(self, where: str, key: str, cause: str) -> None:
        super().__init__(": ".join(part for part in (where, key, cause) if part))
        self.where, self.key, self.cause = where, key, cause
