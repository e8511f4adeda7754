"""Stage 5: field operations become word operations, which name no flag or register."""
