"""A real llama.cpp server. Import the `llama_spec` fixture; .ci/setup.d/llama.sh installs what it needs."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager

import httpx2
import pytest


@contextmanager
def llama_server(gguf):
    """Serve a GGUF file on loopback, and yield the SPEC that names it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = {"--model": gguf, "--host": "127.0.0.1", "--port": port, "--ctx-size": 8192}
    # One thread stays quick on a busy machine, where several would wait on each other.
    options |= {"--flash-attn": "off", "--parallel": 1, "--threads": 1, "--seed": 1}
    arguments = [str(part) for option in options.items() for part in option]
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(["llama-server", *arguments], stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 90
            while not _healthy(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"llama-server did not start:\n{log.read().decode()[-2000:]}")
                time.sleep(0.2)
            yield f"openai:local@http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
            server.wait()


def _healthy(port):
    try:
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    except httpx2.TransportError:
        return False


@pytest.fixture(scope="module")
def llama_spec():
    gguf = os.environ.get("TEST_GGUF")
    if not (gguf and shutil.which("llama-server")):
        pytest.fail("needs llama-server and TEST_GGUF: source .ci/setup.d/llama.sh")
    with llama_server(gguf) as spec:
        yield spec
