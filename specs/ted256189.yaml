# From Longa, High-Speed Elliptic Curve and Pairing-Based Cryptography (2011), chapter 5, which gives no generator.
name: ted256189
description: Longa's twisted Edwards curve over 2^256 - 189
field:
  prime: 2^256 - 189
curve:
  form: edwards
  a: -1
  d: 358
  order: 28948022309329048855892746252171976963381653644566793329716531190136815607949
  cofactor: 4
