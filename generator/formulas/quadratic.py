"""Arithmetic in a quadratic extension, in terms of its base field, where it is scheduled (Longa, section 5.5)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from curvesmith.generator.algebra.fields import Element
from curvesmith.generator.formulas.values import Value


@dataclass(frozen=True)
class Extension:
    """i^2 = beta + gamma*i. With `bundled`, traced products and squares are marked to become subroutines."""

    beta: int
    gamma: int = 0
    karatsuba: bool = True
    bundled: bool = False

    def __call__(self, c0: Value, c1: Value) -> Quadratic:
        return Quadratic(self, c0, c1)


@dataclass(frozen=True, eq=False)
class Quadratic:
    """c0 + c1*i. The other operand may be an exact element, an integer or a value of the base field."""

    field: Extension
    c0: Value
    c1: Value

    def __iter__(self) -> Iterator[Value]:
        return iter((self.c0, self.c1))

    @staticmethod
    def _parts(other: Value) -> tuple[Value, ...]:
        if isinstance(other, Element):
            return (*other.coefficients, 0)[:2]
        return tuple(other) if isinstance(other, Quadratic) else (other, 0)

    def __add__(self, other: Value) -> Quadratic:
        b0, b1 = self._parts(other)
        return self.field(self.c0 + b0, self.c1 + b1)

    __radd__ = __add__

    def __neg__(self) -> Quadratic:
        return self.field(-self.c0, -self.c1)

    def __sub__(self, other: Value) -> Quadratic:
        return self.__add__(-other)

    def __rsub__(self, other: Value) -> Quadratic:
        return (-self).__add__(other)

    def __mul__(self, other: Value) -> Quadratic:
        field = self.field
        if not field.bundled or not isinstance(other, Quadratic) or any(c.known is not None for c in (*self, *other)):
            return self._times(other)
        (a, a_sign), (b, b_sign) = self._unsigned(), other._unsigned()
        if other is self:
            return field(*a.c0.tracer.bundled("sqr", lambda *c: (x := field(*c))._times(x), *a))
        parts = a.c0.tracer.bundled("mul", lambda *c: field(*c[:2])._times(field(*c[2:])), *a, *b)
        return field(*(a_sign * b_sign * c for c in parts))

    def _unsigned(self) -> tuple[Quadratic, int]:
        """A traced negation is free only while it stays outside a product."""
        return (-self, -1) if all(c.factor < 0 for c in self) else (self, 1)

    def _times(self, other: Value) -> Quadratic:
        (a0, a1), (b0, b1), field = self, self._parts(other), self.field
        if other is self and not field.gamma:
            if field.beta == -1:
                return field((a0 + a1) * (a0 - a1), (2 * a0) * a1)
            cross = a0 * a1
            return field((a0 + a1) * (a0 + field.beta * a1) - (1 + field.beta) * cross, 2 * cross)
        low, high = a0 * b0, a1 * b1
        if field.karatsuba and isinstance(other, Quadratic):
            middle = (a0 + a1) * (b0 + b1) - low - high
        else:
            middle = a0 * b1 + a1 * b0
        return field(low + field.beta * high, middle + field.gamma * high)

    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> Quadratic:
        return self * self if exponent == 2 else self ** (exponent - 1) * self

    def __truediv__(self, divisor: int) -> Quadratic:
        return self.field(self.c0 / divisor, self.c1 / divisor)

    def conjugate(self) -> Quadratic:
        return self.field(self.c0 + self.field.gamma * self.c1, -self.c1)

    def norm(self) -> Value:
        """This element times its conjugate, in the base field."""
        return self.c0 * (self.c0 + self.field.gamma * self.c1) - self.field.beta * self.c1**2

    def replaced_if(self, flag: str, other: Quadratic) -> Quadratic:
        return self.field(self.c0.replaced_if(flag, other.c0), self.c1.replaced_if(flag, other.c1))
