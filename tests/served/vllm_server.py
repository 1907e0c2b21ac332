"""vLLM's own server on a free loopback port, where vLLM is installed."""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import torch
import urllib3

from evenhand.inference.vllm_backend import ENVIRONMENT


@contextmanager
def serve_vllm(folder):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    # What `vllm serve` runs. That command itself fails in a build with another package name.
    command = [sys.executable, "-m", "vllm.entrypoints.launchers.api_server.entry", "--model", str(folder)]
    command += ["--host", "127.0.0.1", "--port", str(port), "--served-model-name", "toy"]
    command += ["--dtype", "float32", "--enforce-eager"]
    if torch.cuda.is_available():  # the offline engine may be on the same card
        command += ["--gpu-memory-utilization", "0.04"]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=ENVIRONMENT | os.environ) as server,
    ):
        try:
            patience = urllib3.Retry(total=5, backoff_factor=0.1)
            while not _answers(f"http://127.0.0.1:{port}/health", patience):
                if server.poll() is not None:
                    log.seek(0)
                    raise RuntimeError(f"vLLM didn't start:\n{log.read()[-6000:].decode(errors='replace')}")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()  # it ends its own workers


def _answers(url, retries):
    try:
        return urllib3.request("GET", url, retries=retries, timeout=5).status == 200
    except urllib3.exceptions.HTTPError:
        return False
