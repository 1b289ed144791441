import sys

from vidwhen.cli.main import main

sys.exit(main())
