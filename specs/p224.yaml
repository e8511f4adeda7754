name: p224
description: NIST P-224 (secp224r1)
field:
  prime: 2^224 - 2^96 + 1
curve:
  form: weierstrass
  a: -3
  b: 0xb4050a850c04b3abf54132565044b0b7d7bfd8ba270b39432355ffb4
  order: 0xffffffffffffffffffffffffffff16a2e0b8f03e13dd29455c5c2a3d
  cofactor: 1
  generator:
    x: 0xb70e0cbd6bb4bf7f321390b94a03c1d356c21122343280d6115c1d21
    y: 0xbd376388b5f723fb4c22dfe6cd4375a05a07476444d5819985007e34
