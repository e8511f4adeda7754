name: b163
description: NIST B-163 (sect163r2)
field:
  polynomial: z^163 + z^7 + z^6 + z^3 + 1
curve:
  form: binary
  a: 1
  b: 0x20a601907b8c953ca1481eb10512f78744a3205fd
  order: 0x40000000000000000000292fe77e70c12a4234c33
  cofactor: 2
  generator:
    x: 0x3f0eba16286a2d57ea0991168d4994637e8343e36
    y: 0xd51fbc6c71a0094fa2cdd545b11c5c0c797324f1
