"""Runs Python's sampler for `profpipe record`, and ends as the sampled program did.

By itself the sampler drops the interpreter's flags, hides the program's exit status,
kills it when sampling stops, and writes into its output.
"""

import importlib
import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

settings = json.loads(sys.argv.pop(1))
folder = Path(settings["folder"])
watchers: list[tuple[threading.Thread, "Process"]] = []


class Process(subprocess.Popen[bytes]):
    """The sampled program, or the sampler of one of its children."""

    def __init__(self, command: list[str], **options: Any) -> None:
        self.is_program = not watchers
        flags = settings["flags"] if self.is_program else []
        super().__init__([command[0], *flags, *command[1:]], **options)
        if self.is_program:
            watchers.append((threading.Thread(target=self.take_time), self))
            watchers[0][0].start()

    def take_time(self) -> None:
        start = time.monotonic()
        self.wait()
        (folder / "elapsed-ms").write_text(f"{(time.monotonic() - start) * 1000:.3f}")

    def terminate(self) -> None:
        if self.is_program:
            self.wait()
        else:
            super().terminate()


def main() -> int:
    # Ctrl-C is for the program, and sampling ends with that.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: watchers[0][1].send_signal(signal.SIGTERM))
    setattr(subprocess, "Popen", Process)  # noqa: B010
    sys.stdout = sys.stderr = (folder / "messages").open("w", buffering=1)
    importlib.import_module("profiling.sampling.cli").main()
    watcher, program = watchers[0]
    watcher.join()
    return program.returncode if program.returncode >= 0 else 128 - program.returncode


sys.exit(main())
