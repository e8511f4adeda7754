# From Longa, High-Speed Elliptic Curve and Pairing-Based Cryptography (2011), chapter 5, which gives no generator.
# The thesis prints the twist without the powers of 2 + i; only this curve has the order that it states.
name: jac1271gls
description: Longa's Weierstrass GLS curve over (2^127 - 1)^2
field:
  prime: 2^127 - 1
  extension: i^2 + 1
curve:
  form: weierstrass
  a: -3*(2+i)^2
  b: 44*(2+i)^3
  order: 28948022309329048855892746252171976962649922236103390147584109517874592467701
  cofactor: 1
