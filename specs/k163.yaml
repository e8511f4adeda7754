name: k163
description: NIST K-163 (sect163k1), a Koblitz curve
field:
  polynomial: z^163 + z^7 + z^6 + z^3 + 1
curve:
  form: binary
  a: 1
  b: 1
  order: 0x4000000000000000000020108a2e0cc0d99f8a5ef
  cofactor: 2
  generator:
    x: 0x2fe13c0537bbc11acaa07d793de4e6d5e5c94eee8
    y: 0x289070fb05d38ff58321f2e800536d538ccdaa3d9
