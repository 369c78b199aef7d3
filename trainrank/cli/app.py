"""The program `trainrank`: starts the command line, and turns errors into exit statuses."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper

from trainrank.errors import UserError
from trainrank.garbage import collecting_rarely


@collecting_rarely()
def main() -> None:
    if sys.argv[1:2] == ["record"]:
        # The job is not to wait for the other commands to load.
        from trainrank import recorder

        recorder.main(sys.argv[2:], "trainrank record")
    if {"run", "serve", "record"}.isdisjoint(sys.argv):
        # An answer's matrices are small, and starting NumPy's threads costs more than they gain.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Here, so that they too load with little collecting.
    from trainrank.cli.command_line import app
    from trainrank.cli.render.output import tell

    # Collecting the libraries' objects on the way out would only delay the exit.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="trainrank")
    except OSError as error:
        tell(str(error))
        sys.exit(1)
    except UserError as error:
        tell(str(error))
        sys.exit(2)
