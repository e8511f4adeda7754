# The least a > 1 for which a^2 - 1 is a square and the cofactor is 8 or 16.
name: jq256189
description: An extended Jacobi quartic over 2^256 - 189
field:
  prime: 2^256 - 189
curve:
  form: jacobi-quartic
  a: 373
  d: 1
  order: 7237005577332262213973186563042994240827418493955203839193013891273760741599
  cofactor: 16
