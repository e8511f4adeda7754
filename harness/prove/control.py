"""Runs a kernel from its entry to its return under the System V ABI: through calls, and over loops by induction."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from curvesmith.harness.prove.contracts import Kernel
from curvesmith.harness.prove.instructions import execute
from curvesmith.harness.prove.machine import STACK, Location, Machine, Public, Region, Value
from curvesmith.harness.prove.objects import Instruction, ObjectFile
from curvesmith.harness.prove.refusal import Refusal
from curvesmith.harness.prove.terms import Terms, Word

ARGUMENTS = ("rdi", "rsi", "rdx", "rcx", "r8", "r9")
CALLEE_SAVED = ("rbx", "rbp", "r12", "r13", "r14", "r15")
_MOST_STEPS = 5_000_000
_RETURN = "a return address"


class Turn(NamedTuple):
    """One turn of a loop: the words that locations held before it, and after it."""

    before: Mapping[Location, Word]
    after: Mapping[Location, Word]


class Execution:
    """`inputs` gives the words that arguments point to. A secret that is passed by value is its own byte 0."""

    def __init__(self, code: ObjectFile, kernel: Kernel, terms: Terms, inputs: Mapping[tuple[str, int], Word]) -> None:
        arguments = [param for param in kernel.params if param.role != "local"]
        if kernel.symbol not in code.symbols or len(arguments) > len(ARGUMENTS):
            raise Refusal(f"the object defines {kernel.symbol}, with its arguments in registers")
        regions = {
            param.name: Region(8 * param.words, param.type, param.role != "in", param.type.endswith("[count]"))
            for param in arguments
            if param.role not in ("count", "flag")
        }
        self.kernel, self.code, self.machine = kernel, code, Machine(code, terms, regions)
        state = self.machine.state
        state.update({register: Public(f"the caller's {register}") for register in CALLEE_SAVED})
        for register, param in zip(ARGUMENTS, arguments, strict=False):
            state[register] = inputs[param.name, 0] if param.role == "flag" else Public(param.name)
        state.update({key: word for key, word in inputs.items() if key[0] in regions})
        self.at, self._steps = code.symbols[kernel.symbol], 0
        self._loops = self._find_loops()

    def _find_loops(self) -> dict[int, int]:
        """The address of each backward `jnz` in the kernel itself, by its target."""
        loops, instruction = {}, self.code.instruction(self.at)
        while instruction.mnemonic not in ("ret", "jmp"):
            target = instruction.operands[0] if instruction.mnemonic == "jne" else None
            if isinstance(target, int) and self.at <= target < instruction.address:
                loops[target] = instruction.address
            instruction = self.code.instruction(instruction.next)
        return loops

    def _run(self, until: int | None = None) -> bool:
        """Runs to `until` if that is given, or else to the next loop (True) or the kernel's return (False)."""
        machine, calls = self.machine, list[int]()
        try:
            while calls or (self.at not in self._loops if until is None else self.at != until):
                instruction = self.code.instruction(self.at)
                machine.terms.address = self.at
                if instruction.mnemonic == "ret" and not calls and until is None and not instruction.operands:
                    return False
                self.at = self._step(instruction, calls)
        except Refusal as refusal:
            raise Refusal(refusal.claim, refusal.address or self.at) from None
        finally:
            machine.terms.address = None
        return True

    def _step(self, instruction: Instruction, calls: list[int]) -> int:
        _, following, mnemonic, operands = instruction
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise Refusal("the kernel returns")
        if mnemonic in ("call", "jmp") and isinstance(operands[0], int):
            if mnemonic == "call":
                self.machine.push(Public(_RETURN, following))
                calls.append(following)
            return operands[0]
        if mnemonic == "ret":
            if operands or not calls or self.machine.pop() != Public(_RETURN, calls[-1]):
                raise Refusal("a subroutine returns to its caller")
            return calls.pop()
        if mnemonic.startswith(("j", "call", "loop")):
            raise Refusal("no branch depends on a secret: the only one allowed ends a loop over a count")
        execute(self.machine, instruction)
        return following

    def run(self) -> bool:
        """Runs to the next loop and says True, or to the kernel's return."""
        return self._run()

    def run_loops_once(self) -> Mapping[Location, Word]:
        """The words that are left when every count is 1. This proves nothing."""
        while self._run():
            self._run(end := self._loops[self.at])
            self.at = self.code.instruction(end).next
        return _words(self.machine.state)

    def loop(self, count: str, invariant: Callable[[Turn], Mapping[Location, Word]]) -> Turn:
        """Runs any turn of the loop that starts here, and shows that there are as many turns as `count` says.

        The first turn is tried, to see what changes. `invariant` is shown that turn, and gives words for some of the
        locations that changed: the rest are undefined at the start of a turn. The caller must show that those words
        hold at the start, and that the turn that is returned keeps them.
        """
        machine, start, end = self.machine, self.at, self._loops[self.at]
        entry = {key: value for key, value in machine.state.items() if key not in ("cf", "of", "result")}
        machine.restore(entry)
        machine.entries.clear()
        self._run(end)
        assumed: dict[Location, Value] = {}
        kept: dict[Location, Value] = {}
        for location, before in entry.items():
            after = machine.state.get(location)
            if after == before:
                assumed[location] = kept[location] = before
            elif isinstance(before, Public) and isinstance(after, Public) and before.base == after.base:
                stride = after.offset - before.offset
                assumed[location], kept[location] = before._replace(stride=stride), after._replace(stride=stride)
        chosen = invariant(Turn(_words(entry), _words(machine.state)))
        if assumed.get("rsp") != entry["rsp"]:
            raise Refusal("the loop keeps the stack pointer", end)
        while True:  # a guess that some turn breaks is given up, which can only make more locations undefined
            machine.restore({**assumed, **chosen})
            self.at = start
            self._run(end)
            broken = [key for key in assumed if key not in chosen and machine.state.get(key) != kept[key]]
            if not broken:
                break
            for key in broken:
                del assumed[key]
        if machine.state.get("result") != Public(count, -1, -1):
            raise Refusal(f"the loop runs {count} times, whatever the secrets are", end)
        state = machine.state
        machine.restore(
            {key: value for key, value in state.items() if not (isinstance(value, Public) and value.stride)}
        )
        self.at = self.code.instruction(end).next
        return Turn(chosen, _words(state))

    def finish(self) -> Mapping[Location, Word]:
        """Runs to the return, checks what the caller relies on, and gives the words that are left."""
        if self._run():
            raise Refusal("the kernel has no more loops than its contract", self.at)
        state = self.machine.state
        for register in ("rsp", *CALLEE_SAVED):
            if state.get(register) != Public(STACK if register == "rsp" else f"the caller's {register}"):
                raise Refusal(f"{register} is restored", self.at)
        if 8 - self.machine.deepest > self.kernel.stack:
            raise Refusal(f"at most {self.kernel.stack} bytes of stack are used", self.at)
        return _words(state)


def _words(state: Mapping[Location, Value]) -> dict[Location, Word]:
    return {location: value for location, value in state.items() if not isinstance(value, Public)}
