# From Longa, High-Speed Elliptic Curve and Pairing-Based Cryptography (2011), chapter 5, which gives no generator.
name: jac256189
description: Longa's Weierstrass curve over 2^256 - 189
field:
  prime: 2^256 - 189
curve:
  form: weierstrass
  a: -3
  b: 0xfd63c3319814da55e88e9328e96273c483dca6cc84df53ec8d91b1b3e0237064
  order: 11579208923731619542357098500868790785394551372836712768287417232790500318517
  cofactor: 10
