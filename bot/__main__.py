"""`python -m bot` is `secretary`."""

from bot.cli import main

raise SystemExit(main())
