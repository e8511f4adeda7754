name: p192
description: NIST P-192 (secp192r1)
field:
  prime: 2^192 - 2^64 - 1
curve:
  form: weierstrass
  a: -3
  b: 0x64210519e59c80e70fa7e9ab72243049feb8deecc146b9b1
  order: 0xffffffffffffffffffffffff99def836146bc9b1b4d22831
  cofactor: 1
  generator:
    x: 0x188da80eb03090f67cbf20eb43a18800f4ff0afd82ff1012
    y: 0x7192b95ffc8da78631011ed6b24cdd573f977a11e794811
