# g2 is the point (-i, 1) of the twist times the cofactor.
name: bn254n
description: Nogami's 254-bit BN curve (Fp254BNb), BN254 in mcl
pairing:
  family: bn
  u: -(2^62 + 2^55 + 1)
  b: 2
  beta: -1
  xi: 1 + i
  g1:
    x: -1
    y: 1
  g2:
    x:
      0x61a10bb519eb62feb8d8c7e8c61edb6a4648bbb4898bf0d91ee4224c803fb2b +
      0x516aaf9ba737833310aa78c5982aa5b1f4d746bae3784b70d8c34c1e7d54cf3*i
    y:
      0x21897a06baf93439a90e096698c822329bd0ae6bdbe09bd19f0e07891cd2b9a +
      0xebb2b0e7c8b15268f6d4456f5f38d37b09006ffd739c9578a2d1aec6b3ace9b*i
