"""CPU profiles: what a processor offers and what its instructions cost. A new CPU is a new YAML file here."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources

import yaml

from curvesmith.generator.errors import CurvesmithError

DEFAULT = "adx"


@dataclass(frozen=True)
class Profile:
    """`cpus` lists (vendor, family, first model, last model). Latencies are in cycles, by word operation."""

    name: str
    description: str
    source: str
    features: frozenset[str]
    cpus: tuple[tuple[str, int, int, int], ...]
    micro_op_cache: int
    hot_code: int  # micro-operations in a loop that the front end still delivers at nearly full speed
    latency: Mapping[str, int]
    micro_ops: Mapping[str, int]


def _parse(text: str) -> Profile:
    data = yaml.safe_load(text)
    del data["format"]
    return Profile(**{**data, "features": frozenset(data["features"]), "cpus": tuple(map(tuple, data["cpus"]))})


@cache
def bundled_profiles() -> dict[str, Profile]:
    files = sorted((file for file in resources.files(__name__).iterdir() if file.name.endswith(".yaml")), key=str)
    return {profile.name: profile for profile in (_parse(file.read_text("utf-8")) for file in files)}


def load_profile(name: str = DEFAULT) -> Profile:
    profiles = bundled_profiles()
    if name.lower() not in profiles:
        raise CurvesmithError(f"--cpu: there is no profile {name!r}. Choose one of: {', '.join(profiles)}, native.")
    return profiles[name.lower()]


def best_profile(vendor: str, family: int, model: int, features: frozenset[str]) -> Profile:
    """The profile made for this processor if there is one, else the default."""
    for profile in bundled_profiles().values():
        made_for = any((vendor, family) == cpu[:2] and cpu[2] <= model <= cpu[3] for cpu in profile.cpus)
        if made_for and profile.features <= features:
            return profile
    return load_profile()
