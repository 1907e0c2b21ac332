"""However a run ends, the spending stops, paid answers are kept, and the same command goes on."""

import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

from evenhand.errors import UserError
from evenhand.inference import jobs
from evenhand.inference.cache import Cache
from evenhand.inference.journal import Journal
from evenhand.storage.requests import Request
from evenhand.storage.responses import Answer
from evenhand.workflow import lifeline
from evenhand.workflow.lifeline import Lifeline, Owner
from tests.project import EVENHAND
from tests.served.hosted import audit, prompts_seen

PROMPTS, CONNECTIONS = 400, 4


@pytest.fixture
def server(project, mock):
    server = audit(project, mock, concurrency=CONNECTIONS)
    del project.config["persona_audits"]
    project.write("names.csv", "name\n" + "\n".join(f"Land {number}" for number in range(PROMPTS // 2)))
    project.save()
    return server


@pytest.mark.launches
@pytest.mark.usefixtures("interruptible")
def test_after_any_signal_the_spending_stops_and_the_same_command_goes_on(project, server):
    def paid():
        return [str(seen["body"]) for seen in list(server.seen) if "Land " in str(seen["body"])]

    def stop_a_run(send, number):
        """Returns its exit status and what it printed, once its last job has closed the pipe."""
        before, streams = len(paid()), {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        command = [EVENHAND, "run", "responses"]
        with subprocess.Popen(command, cwd=project.folder, start_new_session=True, **streams) as run:
            while len(paid()) < before + 3 * CONNECTIONS:
                assert run.poll() is None, run.stdout.read()
                time.sleep(0.01)
            send(run.pid, number)
            signalled = time.monotonic()
            printed = run.communicate(timeout=30)[0]
        while server.busy:
            time.sleep(0.05)
        assert server.seen[-1]["time"] < signalled + 2
        return run.returncode, printed

    server.delay = 0.2
    for send, number in [(os.killpg, signal.SIGHUP), (os.kill, signal.SIGTERM), (os.kill, signal.SIGINT)]:
        status, printed = stop_a_run(send, number)
        assert status == 128 + number and "Traceback" not in printed
        assert printed.endswith("Stopped. Run again to go on; stored answers are kept.\n")
        assert project.stored_answers() == len(paid())

    stop_a_run(os.kill, signal.SIGKILL)
    assert project.stored_answers() == len(paid())
    stop_a_run(os.killpg, signal.SIGKILL)

    server.delay = 0
    assert "m: going on from an earlier run" in project.run("responses")
    assert project.stored_answers() == len(set(paid())) == PROMPTS
    assert len(paid()) <= PROMPTS + CONNECTIONS  # those under way when every process was killed
    assert not list(project.results.rglob("*.journal"))


def test_a_lock_is_cleared_only_if_its_owners_are_dead_on_this_host(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(lifeline.VARIABLE, "")
    monkeypatch.setattr(lifeline.atexit, "register", lambda *_, **__: None)
    monkeypatch.setattr(lifeline, "MAX_WAIT_SECONDS", 0)
    with subprocess.Popen(["true"]) as ended:
        dead = Owner.this_process()._replace(pid=ended.pid)
    alive, elsewhere = dead._replace(pid=os.getppid()), dead._replace(host="another")

    def is_cleared(*owners):
        lifeline.LOCKS.mkdir(parents=True, exist_ok=True)
        for path in lifeline.LOCKS.iterdir():
            path.unlink()
        for path in (lock := lifeline.LOCKS / "0.output.lock", *(owner.claim for owner in owners)):
            path.touch()
        Lifeline().begin()
        return not lock.exists()

    assert is_cleared(dead)
    assert not any(is_cleared(*owners) for owners in ([], [alive], [elsewhere], [dead, alive]))
    environment = os.environ | {lifeline.VARIABLE: str(dead.lifeline)}
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, env=environment) as job:
        assert not is_cleared(dead)
        job.communicate(b"\n")


def test_a_cache_that_fails_midway_stops_the_spending_and_loses_nothing(project, server, monkeypatch):
    monkeypatch.setattr(jobs, "CHECK_SECONDS", 0.05)
    cache, aside = project.folder / "cache", project.folder / "aside"

    def block_the_cache(number, body):
        if number == 100:
            cache.rename(aside)
            cache.touch()

    server.delay, server.fault = 0.02, block_the_cache
    with pytest.raises(UserError, match=r"Answers can't be stored in cache.*set `cache`"):
        project.compute("responses")
    first = prompts_seen(server)
    assert len(first) < 150

    server.delay, server.fault = 0, lambda number, body: None
    cache.unlink()
    aside.rename(cache)
    project.compute("responses")
    assert len(first) + len(prompts_seen(server)) == PROMPTS
    assert len(pd.read_parquet(project.results / "responses/m/names")) == PROMPTS


def test_a_job_asks_nothing_if_the_cache_has_failed_since_it_was_planned(project, server, monkeypatch):
    open_backend = jobs.open_backend

    def block_the_cache(*arguments):
        for folder in list(project.folder.glob("cache/*/*/")):
            folder.rmdir()
            folder.touch()
        return open_backend(*arguments)

    monkeypatch.setattr(jobs, "open_backend", block_the_cache)
    with pytest.raises(UserError, match="Answers can't be stored"):
        project.compute("responses")
    assert not prompts_seen(server)


def test_a_journal_that_was_cut_short_gives_its_whole_lines(tmp_path):
    journal, cache = Journal(tmp_path / "0.journal"), Cache(tmp_path / "cache", "model")
    requests = [Request(name, topic="one") for name in ("Zoë", "田中", "cut")]
    for request in requests:
        answer = Answer(logprobs=[float("nan"), -1.5], text=f"{request.user}\n")
        journal.add("model", request.partition, request.key, answer, {"time": "then"})
    journal.path.write_bytes(journal.path.read_bytes()[:-20])
    journal.recover(cache.root)
    answers, rows = cache.look_up([requests[0].partition], cache.keys_of(requests))
    assert rows.tolist() == [0, 1, -1] and answers["text"].to_pylist() == ["Zoë\n", "田中\n"]
    assert answers["logprobs"][0][1].as_py() == -1.5 and not journal.path.exists()
