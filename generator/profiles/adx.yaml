format: 1
name: adx
description: any CPU with BMI2 and ADX (Intel since Broadwell, AMD since Zen)
source: not measured; each figure is the worse of Skylake's and Zen 3's
features: [bmi2, adx, pclmulqdq]
cpus: []
micro_op_cache: 1536
hot_code: 6000
latency: {clmul: 7, mul: 4, mullo: 3, funnel: 3, halve: 2, load: 5}
micro_ops: {clmul: 6, mul: 2, funnel: 4, halve: 3}
