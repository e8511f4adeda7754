"""Stage 7: which kernels, tables and C algorithms a library holds."""
