name: alt_bn128
description: Ethereum's 254-bit BN curve (EIP-196, EIP-197), bn254 in gnark and arkworks
pairing:
  family: bn
  u: 0x44e992b44a6909f1
  b: 3
  beta: -1
  xi: 9 + i
  g1:
    x: 1
    y: 2
  g2:
    x:
      0x1800deef121f1e76426a00665e5c4479674322d4f75edadd46debd5cd992f6ed +
      0x198e9393920d483a7260bfb731fb5d25f1aa493335a9e71297e485b7aef312c2*i
    y:
      0x12c85ea5db8c6deb4aab71808dcb408fe3d1e7690c43d37b4ce6cc0166fa7daa +
      0x90689d0585ff075ec9e99ad690c3395bc4b313370b38ef355acdadcd122975b*i
