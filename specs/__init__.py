"""The bundled specs, one YAML file each, and the other names that they go by."""

ALIASES: dict[str, tuple[str, ...]] = {
    "p192": ("secp192r1", "prime192v1", "nistp192"),
    "p224": ("secp224r1", "nistp224"),
    "p256": ("secp256r1", "prime256v1", "nistp256"),
    "p384": ("secp384r1", "nistp384"),
    "p521": ("secp521r1", "nistp521"),
    "secp256k1": ("cs_secp256k1", "k256"),
    "sm2": ("sm2p256v1",),
    "curve25519": ("x25519",),
    "curve448": ("x448",),
    "ed25519": ("edwards25519",),
    "ed448": ("edwards448",),
    **{f"k{m}": (f"sect{m}k1", f"nistk{m}") for m in (163, 233, 283, 409, 571)},
    "b163": ("sect163r2", "nistb163"),  # sect163r1 is another curve
    **{f"b{m}": (f"sect{m}r1", f"nistb{m}") for m in (233, 283, 409, 571)},
    "bn254n": ("fp254bnb",),
    "alt_bn128": ("bn128", "bn_snark1"),
}

AMBIGUOUS: dict[str, tuple[str, ...]] = {"bn254": ("bn254n", "alt_bn128")}
"""Names that different curves go by in common use, so that a guess would be silently wrong for somebody."""
