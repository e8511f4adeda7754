"""Prints functions in NASM's syntax."""

from collections.abc import Iterable, Iterator

from curvesmith.generator.backends.x86.machine import Function, Instruction, Label, Memory, Operand, Pool


def print_file(prefix: str, banner: Iterable[str], functions: Iterable[Function], pool: Pool) -> str:
    lines = [*(f"; {line}" for line in banner), "", "default rel", "section .text"]
    for function in functions:
        lines += _function(prefix, function)
    lines += ["", "section .rodata align=64", f"{prefix}constants:"]
    lines += [f"    dq      {word:#018x}" for word in pool.words]
    lines += ["", "section .note.GNU-stack noalloc noexec nowrite progbits", ""]
    return "\n".join(lines)


def _function(prefix: str, function: Function) -> Iterator[str]:
    symbol = prefix + function.name
    yield ""
    yield from (f"; {line}" for line in function.comment)
    yield f"; {'preserves no register' if function.private else 'constant time'}; {function.stack} bytes of stack"
    if not function.private:
        yield f"global {symbol}:function hidden ({symbol}.end - {symbol})"
    yield "align 32"
    yield f"{symbol}:"
    enter = [Instruction("push", (register,)) for register in function.saved]
    leave = [Instruction("pop", (register,)) for register in reversed(function.saved)]
    if function.frame:
        enter.append(Instruction("sub", ("rsp", function.frame)))
        leave.insert(0, Instruction("add", ("rsp", function.frame)))
    origin = ""
    for line in (*enter, *function.body, *leave, Instruction("ret")):
        if line.origin and line.origin != origin:
            origin = line.origin
            yield f"    ; {origin}"
        yield _instruction(prefix, line)
    yield ".end:"


def _instruction(prefix: str, line: Instruction) -> str:
    operands = [_operand(prefix, operand) for operand in line.operands]
    if line.mnemonic == "label":
        return f"{operands[0]}:"
    if line.operands and isinstance(line.operands[0], Memory) and isinstance(line.operands[1], int):
        operands[0] = f"qword {operands[0]}"
    text = f"    {line.mnemonic:7} {', '.join(operands)}".rstrip()
    return f"{text:44}; {line.note}" if line.note else text


def _operand(prefix: str, operand: Operand) -> str:
    if isinstance(operand, Label):
        return f".{operand.name}" if operand.local else prefix + operand.name
    if isinstance(operand, Memory):
        base = f"{prefix}constants" if operand.base == "rip" else operand.base
        return (
            f"[{base}{f'+{operand.plus}' if operand.plus else ''}{f'{operand.offset:+}' if operand.offset else ''}]"
        )
    return hex(operand) if isinstance(operand, int) and abs(operand) > 0xFFFF else str(operand)
