import sys

from travis.commands import main

sys.exit(main())
