"""`python -m finetti` is the command `finetti`."""

import sys

from finetti.cli import main

sys.exit(main())
