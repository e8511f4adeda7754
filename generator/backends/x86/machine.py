"""Instructions and functions as data, and the registers that they use."""

from dataclasses import dataclass, field
from typing import NamedTuple

MULTIPLIER = "rdx"  # mulx's implicit operand; it holds nothing else
CALLEE_SAVED = ("rbx", "rbp", "r12", "r13", "r14", "r15")
GENERAL = ("rax", "rcx", "rsi", "rdi", "r8", "r9", "r10", "r11", *CALLEE_SAVED)
VECTORS = tuple(f"xmm{i}" for i in range(16))
ARGUMENTS = ("rdi", "rsi", "rdx", "rcx", "r8", "r9")
PRIVATE_ARGUMENTS = ("rdi", "rsi", "rcx", "r8", "r9", "r10")  # of subroutines, which preserve no register


class Memory(NamedTuple):
    """[base + offset]. The base "rip" stands for the start of the constant pool."""

    base: str
    offset: int = 0
    plus: str = ""  # a second register


class Label(NamedTuple):
    """A branch target: a function, or a place within one if `local`."""

    name: str
    local: bool = True


Operand = str | int | Memory | Label


class Instruction(NamedTuple):
    """`origin` names the field operation. The mnemonic "label" marks a branch target."""

    mnemonic: str
    operands: tuple[Operand, ...] = ()
    note: str = ""
    origin: str = ""


@dataclass
class Function:
    """Every function has one frame shape: push `saved`, lower the stack pointer by `frame` bytes, run `body`."""

    name: str
    comment: tuple[str, ...]
    body: list[Instruction]
    frame: int = 0
    saved: tuple[str, ...] = ()
    private: bool = False
    callee_stack: int = 0
    arguments: int = len(ARGUMENTS)  # how many of those registers the body reads, at most

    @property
    def stack(self) -> int:
        """Bytes of stack below the caller's, calls included."""
        return 8 + 8 * len(self.saved) + self.frame + self.callee_stack


@dataclass
class Pool:
    """The read-only words of one assembly file."""

    words: list[int] = field(default_factory=list)
    _starts: dict[tuple[int, ...], int] = field(default_factory=dict)

    def address(self, *words: int) -> Memory:
        if words not in self._starts:
            self.words += [0] * (len(self.words) % 2 > len(words) % 2)  # vectors are aligned
            self._starts[words] = len(self.words)
            self.words += words
        return Memory("rip", 8 * self._starts[words])


def low_half(register: str) -> str:
    return register + "d" if register[1].isdigit() else "e" + register[1:]


def both_lanes(operand: Operand) -> Operand:
    return operand.replace("xmm", "ymm") if isinstance(operand, str) else operand


def immediate(value: int | None) -> int | None:
    """The word as a sign-extended 32-bit operand, if it is one."""
    if value is None:
        return None
    signed = value - (value >> 63 << 64)
    return signed if -(1 << 31) <= signed < 1 << 31 else None
