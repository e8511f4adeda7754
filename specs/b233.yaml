name: b233
description: NIST B-233 (sect233r1)
field:
  polynomial: z^233 + z^74 + 1
curve:
  form: binary
  a: 1
  b: 0x66647ede6c332c7f8c0923bb58213b333b20e9ce4281fe115f7d8f90ad
  order: 0x1000000000000000000000000000013e974e72f8a6922031d2603cfe0d7
  cofactor: 2
  generator:
    x: 0xfac9dfcbac8313bb2139f1bb755fef65bc391f8b36f8f8eb7371fd558b
    y: 0x1006a08a41903350678e58528bebf8a0beff867a7ca36716f7e01f81052
