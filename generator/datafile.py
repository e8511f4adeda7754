"""Reads the small, versioned YAML files that go with a spec: CPU profiles and tuning files.

Every value stays text until its reader asks for a kind, and every error names the file, line and key.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from curvesmith.generator.errors import SpecError
from curvesmith.generator.spec.document import Value, quote

MAX_BYTES = 1 << 18


@dataclass(frozen=True)
class Entry:
    """One value of a file, and the dotted path to it."""

    origin: str
    key: str
    node: yaml.Node

    @property
    def where(self) -> str:
        return f"{self.origin}:{self.node.start_mark.line + 1}"

    def error(self, cause: str) -> SpecError:
        return SpecError(self.where, self.key, cause)

    def table(self) -> dict[str, Entry]:
        """A mapping with any keys."""
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error("expected keys here, each as `key: value`.")
        found: dict[str, Entry] = {}
        for key, node in self.node.value:
            name = Entry(self.origin, self.key, key).matching(r"[\w.-]{1,80}", "a plain word as each key")
            entry = Entry(self.origin, f"{self.key}.{name}".lstrip("."), node)
            if name in found:
                raise entry.error("this key is repeated.\nKeep one of them.")
            found[name] = entry
        return found

    def record(self, required: Collection[str], optional: Collection[str] = ()) -> dict[str, Entry]:
        """A mapping with these keys and no others."""
        found, known = self.table(), [*required, *optional]
        for name, entry in found.items():
            if name not in known:
                raise entry.error(f"unknown key.\nThe keys here are: {', '.join(known)}.")
        if missing := [name for name in required if name not in found]:
            raise self.error(f"these keys are missing: {', '.join(missing)}.")
        return found

    def items(self) -> list[Entry]:
        if not isinstance(self.node, yaml.SequenceNode):
            raise self.error("expected a list here, as in [a, b].")
        return [Entry(self.origin, self.key, node) for node in self.node.value]

    @property
    def value(self) -> Value:
        """One value, in the form that a spec's own readers take."""
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error("expected one value here.")
        return Value(self.key, self.where, self.node.value)

    def matching(self, pattern: str, meaning: str) -> str:
        if not re.fullmatch(pattern, text := self.value.text, re.ASCII):
            raise self.error(f"cannot use {quote(text)}.\nGive {meaning}.")
        return text

    def integer(self, least: int, most: int) -> int:
        meaning = f"a whole number from {least:,} to {most:,}"
        text = self.matching("[0-9]{1,12}|0x[0-9a-fA-F]{1,12}", meaning)
        if not least <= (number := int(text, 16 if "x" in text else 10)) <= most:
            raise self.error(f"{text} is out of range.\nGive {meaning}.")
        return number

    def positive(self, most: int) -> float:
        meaning = f"a number from 0.01 to {most}"
        if not 0.01 <= (number := float(self.matching(r"[0-9]{1,6}(\.[0-9]{1,6})?", meaning))) <= most:
            raise self.error(f"{number:g} is out of range.\nGive {meaning}.")
        return int(number) if number.is_integer() else number


def read(path: str | Path, kind: str, newest: int) -> Entry:
    """`kind` names the sort of file for messages, and `newest` is the latest format that the caller reads."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SpecError(str(path), "", f"this {kind} cannot be read: {error.strerror}.") from error
    return parse(data, str(path), kind, newest)


def parse(data: bytes, origin: str, kind: str, newest: int) -> Entry:
    if len(data) > MAX_BYTES:
        raise SpecError(origin, "", f"this is too large to be a {kind}.\nCheck that it is the right file.")
    try:
        node = yaml.compose(data, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SpecError(origin + line, "", f"this {kind} is not valid YAML: {error.problem}.") from None
    except (
        yaml.YAMLError,
        RecursionError,
        ValueError,
        OverflowError,
    ):  # the last two come from escapes like \U7fffffff
        raise SpecError(origin, "", f"this is not a {kind}: it cannot be read as YAML text.") from None
    if not isinstance(node, yaml.MappingNode) or "format" not in (root := Entry(origin, "", node)).table():
        raise SpecError(origin, "", f"this is not a {kind}: it has no `format` key.")
    entry = root.table()["format"]
    if (number := entry.integer(1, 10**6)) > newest:
        raise entry.error(f"a newer curvesmith wrote this {kind} (format {number}; this one reads {newest}).\nUpgrade.")
    return root


def dump(data: Mapping[str, Any], *, compact: bool = True) -> str:
    """With `compact`, each innermost list or mapping takes one line."""
    return yaml.safe_dump(dict(data), sort_keys=False, default_flow_style=None if compact else False, width=116)
