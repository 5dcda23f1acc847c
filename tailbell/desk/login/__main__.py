"""What starts at login: `listen` under a service manager, and `keep` where there is none."""

import sys
import time

from ... import cli
from ..listener import lock
from . import keeper

if sys.argv[1:] == ["keep"]:
    keeper.keep()
else:
    # A second listener would fail, and be started again and again. This one takes over when the first ends.
    while lock.is_listening():
        time.sleep(1)
    raise SystemExit(cli.main(["listen"]))
