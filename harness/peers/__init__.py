"""Other libraries to time beside ours: how to build them (recipes.py) and which of them know a curve (catalog.py)."""
