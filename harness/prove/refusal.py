"""How a proof fails."""


class Refusal(Exception):
    """A claim that could not be proved. `address` is that of the instruction that it concerns, if there is one."""

    def __init__(self, claim: str, address: int | None = None) -> None:
        super().__init__(claim)
        self.claim, self.address = claim, address
