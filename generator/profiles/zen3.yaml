format: 1
name: zen3
description: AMD Zen 3 (Ryzen 5000, EPYC 7003)
source: kernels measured on an EPYC of family 25, model 1
features: [bmi2, adx, pclmulqdq, avx2]
cpus: [[AuthenticAMD, 25, 0, 15], [AuthenticAMD, 25, 32, 95]]
micro_op_cache: 4096
hot_code: 13500
latency: {clmul: 4, mul: 4, mullo: 3, funnel: 2, halve: 1, load: 4}
micro_ops: {clmul: 6, mul: 2, funnel: 4, halve: 1}
