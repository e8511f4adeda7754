# From Longa, High-Speed Elliptic Curve and Pairing-Based Cryptography (2011), chapter 5, which gives no generator.
name: ted1271gls
description: Longa's twisted Edwards GLS curve over (2^127 - 1)^2
field:
  prime: 2^127 - 1
  extension: i^2 + 1
curve:
  form: edwards
  a: -(2+i)
  d: 109*(2+i)
  order: 7237005577332262213973186563042994240709941236554960197665975021634500559269
  cofactor: 4
