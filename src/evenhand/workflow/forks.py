"""Forks a run's local jobs from one Python that has made their imports, which take longer than most jobs.

A job still runs its own script in its own process. Any that needs another environment starts as usual.
"""

import atexit
import gc
import os
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

SHARED = ["snakemake.iocontainers", "evenhand.workflow.job", "evenhand.workflow.stages", "scipy.stats"]
# As Snakemake sets them for each job. Libraries read them as they are imported.
ONE_THREAD = dict.fromkeys(
    [f"{library}_NUM_THREADS" for library in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")], "1"
)
SUCCEEDED = b"0"


class Forks:
    def __init__(self) -> None:
        self._used = False
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self._parent = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                env=os.environ | ONE_THREAD,
            )

    def suits(self, script: Any) -> bool:
        """A local model's job gains nothing, and its libraries must shut down in order."""
        return (
            self._parent.poll() is None
            and not (script.shadow_dir or script.bench_record)
            and script.resources.get("tmpdir") in (None, tempfile.gettempdir())
            and script.threads == 1
            and script.rulename != "infer"
        )

    def run(self, path: str) -> None:
        self._used = True
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb") as outcome:
            with os.fdopen(writing, "wb"):
                socket.send_fds(self._socket, [os.fsencode(path)], [writing, 1, 2])
            if outcome.read() != SUCCEEDED:  # a job that was killed says nothing
                raise subprocess.CalledProcessError(1, path)

    def close(self) -> None:
        self._socket.close()
        if not self._used:  # a run that stops at its check needn't wait for the imports
            self._parent.kill()
        self._parent.wait()


def start(workflow: Any) -> None:
    """Only on Linux, as macOS's own libraries don't survive a fork."""
    from snakemake.script import PythonScript

    if sys.platform != "linux" or workflow.deployment_settings.deployment_method:
        return
    forks, as_usual = Forks(), PythonScript.execute_script
    atexit.register(forks.close)

    def execute_script(script: Any, fname: str, edit: bool = False) -> None:
        if forks.suits(script):
            forks.run(fname)
        else:
            as_usual(script, fname, edit)

    PythonScript.execute_script = execute_script


def _serve(jobs: socket.socket) -> None:
    on_interrupt = signal.getsignal(signal.SIGINT)
    if on_interrupt is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # ends this without a traceback
    gc.disable()
    for module in SHARED:
        import_module(module)
    gc.freeze()  # or each job's collector would copy all of this memory, by visiting it
    gc.enable()
    while True:
        path, files, *_ = socket.recv_fds(jobs, 4096, 3)
        if path and not os.fork():
            jobs.close()
            signal.signal(signal.SIGINT, on_interrupt)
            _run(os.fsdecode(path), *files)
        for file in files:
            os.close(file)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG if path else 0)[0]:
                pass
        if not path:
            os._exit(0)


def _run(path: str, outcome: int, stdout: int, stderr: int) -> NoReturn:
    os.dup2(stdout, 1)
    os.dup2(stderr, 2)
    for file in (outcome, stdout, stderr):
        os.set_inheritable(file, False)
    try:
        runpy.run_path(path, run_name="__main__")
        os.write(outcome, SUCCEEDED)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(0)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
