name: k233
description: NIST K-233 (sect233k1), a Koblitz curve
field:
  polynomial: z^233 + z^74 + 1
curve:
  form: binary
  a: 0
  b: 1
  order: 0x8000000000000000000000000000069d5bb915bcd46efb1ad5f173abdf
  cofactor: 4
  generator:
    x: 0x17232ba853a7e731af129f22ff4149563a419c26bf50a4c9d6eefad6126
    y: 0x1db537dece819b7f70f555a67c427a8cd9bf18aeb9b56e0c11056fae6a3
