"""`python -m support_surfaces` is the `support-surfaces` command."""

import sys

from support_surfaces.cli.main import main

sys.exit(main())
