"""Every value of every performance key passes `verify` and `prove` on a curve or field that it fits.

The values come from the plan's own table, so a new one is covered without a change here. A library tries as many at
once as fit together. The curves are tiny, so `verify` tries every scalar.
"""

from functools import cache
from random import Random

import pytest
from curves import PAIRINGS, TINY, prime_field_spec

from curvesmith.generator.errors import SpecError
from curvesmith.generator.plan.plan import make_plan
from curvesmith.generator.profiles import load_profile
from curvesmith.generator.spec import loads
from curvesmith.generator.spec.keys import PERFORMANCE_KEYS
from curvesmith.harness.prove import prove

CPU = "zen3"  # it has every feature
MOST_NUMBERS = 10  # of a longer range, only the ends and the middle are tried
EVERY_KEY, FIELD_KEYS, METHOD_KEYS = ("",), ("field.",), ("curve.", "multiply.")
# Each family has code of its own for the keys that start as given. A later spec takes what the earlier ones cannot.
FAMILIES = {
    "weierstrass": (EVERY_KEY, [TINY[name] for name in ("tiny_a3", "tiny_glv", "tiny_any_a", "tiny_gls")]),
    "edwards": (("curve.", "multiply."), [TINY["tiny_edwards"]]),
    "montgomery": (("curve.", "multiply.constant_time.method"), [TINY["tiny_montgomery"]]),
    "quartic": (("curve.", "multiply."), [TINY["tiny_quartic"]]),
    "binary": (EVERY_KEY, [TINY["tiny_koblitz_a0"], TINY["tiny_binary"]]),
    "pairing": (("pairing.", "g2.curve.", "multiply.multi_scalar."), [PAIRINGS["tiny_bn"], PAIRINGS["tiny_bls12"]]),
    "wide prime": (FIELD_KEYS, [prime_field_spec("f", p) for p in ("2^255 - 19", "2^192 - 2^64 - 1", "2^251 - 9")]),
    "wide binary": (FIELD_KEYS, ["name: f\nfield:\n  polynomial: z^283 + z^12 + z^7 + z^5 + 1\n"]),
}


def decisions(text, choices):
    """None if the choices do not fit together."""
    try:
        return make_plan(loads(text, [f"{key}={value}" for key, value in choices.items()]), load_profile(CPU)).decisions
    except SpecError:
        return None


def offered(text, prefixes):
    """Each key and value, with the choices under which the plan offers it."""
    found, waiting = {}, [{}]
    for choices in waiting:
        for key, decision in (decisions(text, choices) or {}).items():
            values = list(decision.costs)
            if len(values) > MOST_NUMBERS and values[0].isdigit():
                values = [values[0], values[len(values) // 2], values[-1]]
            for value in values if key.startswith(prefixes) else ():
                if (key, value) not in found and decisions(text, wanted := choices | {key: value}):
                    found[key, value] = wanted
                    waiting += [wanted] * (not value.isdigit())
    return found


@cache
def libraries(family):
    prefixes, texts = FAMILIES[family]
    covered, found = set(), []
    for text in texts:
        wanted = offered(text, prefixes)
        while left := [choices for pair, choices in wanted.items() if pair not in covered]:
            together = {}
            for choices in left:
                agree = all(together.get(key, value) == value for key, value in choices.items())
                together |= choices if agree and decisions(text, together | choices) else {}
            covered |= together.items()
            found.append((text, together))
    return found


@pytest.mark.sweep
@pytest.mark.parametrize("family", FAMILIES)
def test_every_value(verified, generated, family):
    for text, choices in libraries(family):
        library = (text, *(f"{key}={value}" for key, value in choices.items()))
        folder = generated(*library, cpu=CPU)
        assert choices.items() <= folder.manifest["plan"].items()
        report = verified(*library, cpu=CPU)
        if folder.spec.curve:
            assert report.check("point multiplication", "portable").cases >= 2 * folder.spec.order, library
        proof = prove(folder, glue="none")
        assert (proof.failures, {verdict.status for verdict in proof.verdicts}) == ([], {"proved"}), library


def drawn(text, seed):
    """A value for each method's key, in turn and at random, among those that still fit."""
    chance, choices, seen = Random(seed), {}, set()
    while keys := sorted(key for key in decisions(text, choices).keys() - seen if key.startswith(METHOD_KEYS)):
        seen.add(key := chance.choice(keys))
        values = list(decisions(text, choices)[key].costs)
        chance.shuffle(values)
        choices = next((wanted for value in values if decisions(text, wanted := choices | {key: value})), choices)
    return [f"{key}={value}" for key, value in choices.items()]


@pytest.mark.sweep
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", TINY)
def test_methods_drawn_at_random(verified, name, seed):
    """A value that is right on its own may still be wrong beside another, or on another kind of curve."""
    assert verified(TINY[name], *drawn(TINY[name], f"{name} {seed}"), cpu=CPU).ok


@pytest.mark.sweep
def test_no_key_is_left_out():
    tried = {key for family in FAMILIES for _, choices in libraries(family) for key in choices}
    assert {key for key in PERFORMANCE_KEYS.keys() - tried if not key.startswith("g2.multiply.")} == {"optimize.seeds"}
