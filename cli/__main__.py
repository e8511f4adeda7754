"""`python -m curvesmith.cli` is the `curvesmith` command."""

from curvesmith.cli.main import main

raise SystemExit(main())
