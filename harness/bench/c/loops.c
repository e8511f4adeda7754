/* The adapter for no library: its only operations are those in EXTRA_OPERATIONS. */
#include "prelude.h"

static int setup(void) { return BENCH_READY; }

#include "operations.h"
