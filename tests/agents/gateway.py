"""Runs `hookcell gateway` in front of a mock model."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def gateway(
    hookcell: str, upstream: str, address: str = "127.0.0.1:0"
) -> Iterator[tuple[str, int]]:
    """Gives its URL and its process id. Its policy is the one in $HOME."""
    upstreams = ["--openai", f"{upstream}/v1", "--anthropic", upstream]
    command = [hookcell, "gateway", "--listen", address, *upstreams]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            url = process.stdout.readline().strip()
            assert url, "the gateway did not start"
            yield url, process.pid
        finally:
            process.terminate()
