"""The x86-64 back end: schedule, select, allocate, print."""
