name: b571
description: NIST B-571 (sect571r1)
field:
  polynomial: z^571 + z^10 + z^5 + z^2 + 1
curve:
  form: binary
  a: 1
  b:
    0x2f40e7e2221f295de297117b7f3d62f5c6a97ffcb8ceff1cd6ba8ce4a9a18ad84ffabbd8
    efa59332be7ad6756a66e294afd185a78ff12aa520e4de739baca0c7ffeff7f2955727a
  order:
    0x3ffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffe
    661ce18ff55987308059b186823851ec7dd9ca1161de93d5174d66e8382e9bb2fe84e47
  cofactor: 2
  generator:
    x:
      0x303001d34b856296c16c0d40d3cd7750a93d1d2955fa80aa5f40fc8db7b2abdbde53950f
      4c0d293cdd711a35b67fb1499ae60038614f1394abfa3b4c850d927e1e7769c8eec2d19
    y:
      0x37bf27342da639b6dccfffeb73d69d78c6c27a6009cbbca1980f8533921e8a684423e43b
      ab08a576291af8f461bb2a8b3531d2f0485c19b16e2f1516e23dd3c1a4827af1b8ac15b
