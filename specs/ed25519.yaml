name: ed25519
description: edwards25519 of RFC 8032, with Ed25519
field:
  prime: 2^255 - 19
curve:
  form: edwards
  a: -1
  d: -121665/121666
  order: 2^252 + 0x14def9dea2f79cd65812631a5cf5d3ed
  cofactor: 8
  generator:
    x: 0x216936d3cd6e53fec0a4e231fdd6dc5c692cc7609525a7b2c9562d608f25d51a
    y: 4/5
protocol: ed25519
