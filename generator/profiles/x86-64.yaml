format: 1
name: x86-64
description: any x86-64 CPU, with plain mul and adc
source: not measured; the figures are the adx profile's
features: []
cpus: []
micro_op_cache: 0
hot_code: 3000
latency: {mul: 4, mac: 7, mullo: 3, funnel: 3, halve: 2, load: 5}
micro_ops: {mul: 2, mac: 8, funnel: 4, halve: 3}
