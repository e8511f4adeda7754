name: k283
description: NIST K-283 (sect283k1), a Koblitz curve
field:
  polynomial: z^283 + z^12 + z^7 + z^5 + 1
curve:
  form: binary
  a: 0
  b: 1
  order: 0x1ffffffffffffffffffffffffffffffffffe9ae2ed07577265dff7f94451e061e163c61
  cofactor: 4
  generator:
    x: 0x503213f78ca44883f1a3b8162f188e553cd265f23c1567a16876913b0c2ac2458492836
    y: 0x1ccda380f1c9e318d90f95d07e5426fe87e45c0e8184698e45962364e34116177dd2259
