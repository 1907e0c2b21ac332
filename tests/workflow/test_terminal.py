"""What a run shows while it works, and how it stops."""

import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

import pytest

from evenhand.progress import Progress
from evenhand.workflow.status import Job, Shard, Status
from tests.project import EVENHAND
from tests.served.hosted import audit


def test_the_time_left_follows_the_jobs_own_pace(tmp_path, monkeypatch):
    status, logs = Status(), [tmp_path / f"{shard}.log" for shard in range(4)]
    status.shards = dict.fromkeys(logs, Shard("m", prompts=100, tokens=6000))

    def begin(number):
        status.begin(number, Job("infer", {"model": "m"}, logs[number], Path()))

    def report(number, **state):
        monkeypatch.setattr(Progress, "file", logs[number].with_suffix(".progress"))
        Progress("Asking m", 100, "prompts", **state).__enter__()

    report(0, done=99)  # left by a job that was killed
    begin(0)
    assert status.describe() == ("Waiting for m", 0, "0 of 400 prompts")
    report(0, done=1, work=6000, worked=60, seconds=30)  # too early to tell
    assert status.describe()[2] == "1 of 400 prompts"
    report(0, done=50, work=6000, worked=3000, seconds=300)  # 21,000 tokens to go, at 10 a second
    assert status.describe() == ("Asking m", 1 / 8, "50 of 400 prompts, about 35 min left")
    begin(1)
    report(1, done=50, work=3000)  # half was stored earlier, and two jobs now share 18,000 tokens
    assert status.describe() == ("Asking m", 1 / 4, "100 of 400 prompts, about 15 min left")
    logs[1].with_suffix(".progress").unlink()  # as a job does shortly before it ends
    assert status.describe()[1] == 1 / 4
    status.end(0, succeeded=True)
    status.shards[tmp_path / "other.log"] = Shard("untimed", prompts=100, tokens=6000)
    assert status.describe() == ("Asking m", pytest.approx(0.3), "150 of 500 prompts, over 25 min left")


@pytest.mark.launches
@pytest.mark.usefixtures("interruptible")
def test_on_a_terminal_a_trial_is_printed_and_ctrl_c_is_quiet(project, mock):
    server = audit(project, mock, concurrency=1)
    del project.config["persona_audits"]
    project.write("names.csv", "name\n" + "\n".join(f"Land {number}" for number in range(100)))
    printed = project.run("trial")
    assert "Trial of m" in printed and "label mass 1.00" in printed
    assert "'Positive', with probability 0.50" in printed
    assert project.stored_answers() == 64

    server.delay = 0.1
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    streams, screen = dict.fromkeys(["stdin", "stdout", "stderr"], theirs), b""
    with subprocess.Popen([EVENHAND, "run"], cwd=project.folder, start_new_session=True, **streams) as run:
        os.close(theirs)
        while not re.search(rb"[1-9]\d* of 136 prompts, about \d+ s left", screen):
            screen += os.read(ours, 4096)
        os.killpg(run.pid, signal.SIGINT)
        with suppress(OSError):  # once all have left the terminal
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    *_, planned, stopped = (line.rpartition("\r")[2] for line in screen.decode().strip().split("\r\n"))
    assert planned.startswith("m: 136 of 200 prompts to run, for about ")
    assert stopped.endswith("Stopped. Run again to go on; stored answers are kept.")
    assert run.returncode == 130 and b"Traceback" not in screen
    assert project.stored_answers() > 64


def test_a_closed_pipe_prints_nothing(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([EVENHAND, "init", tmp_path], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr == b""
