"""`python -m bot` is `secretary`."""

from bot.cli.parser import main

raise SystemExit(main())
