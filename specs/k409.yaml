name: k409
description: NIST K-409 (sect409k1), a Koblitz curve
field:
  polynomial: z^409 + z^87 + 1
curve:
  form: binary
  a: 0
  b: 1
  order:
    0x7ffffffffffffffffffffffffffffffffffffffffffffffffff
    e5f83b2d4ea20400ec4557d5ed3e3e7ca5b4b5c83b8e01e5fcf
  cofactor: 4
  generator:
    x:
      0x60f05f658f49c1ad3ab1890f7184210efd0987e307c84c27acc
      fb8f9f67cc2c460189eb5aaaa62ee222eb1b35540cfe9023746
    y:
      0x1e369050b7c4e42acba1dacbf04299c3460782f918ea427e6325
      165e9ea10e3da5f6c42e9c55215aa9ca27a5863ec48d8e0286b
