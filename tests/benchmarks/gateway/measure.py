"""`hookcell gateway` beside NeMo Relay and LiteLLM, which take turns in front of one mock model.

    measure.py HOOKCELL PEERS_BIN [TURNS]

`just bench gateway` runs it in a scratch home, in a network namespace with loopback only.
"""

import asyncio
import itertools
import json
import multiprocessing
import re
import resource
import socket
import sys
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import upstream
from network import raise_loopback
from replies import MODEL, Object
from rivals import KEY, Rival, hookcell_command, litellm_command, relay_command, started

PATH = "/v1/chat/completions"
HEADERS = {"content-type": "application/json", "authorization": f"Bearer {KEY}"}
TURN_SECONDS = 0.25
OPEN_STREAMS = 500
CONVERSATION_TURNS = 100

# Each kind of work: the size of its prompt, and the kind of stream that it asks for.
WORK = {
    "1 KB": (1_000, None),
    "200 KB": (200_000, None),
    "250 chunks at once": (1_000, "burst"),
    "250 chunks, 2 ms apart": (1_000, "paced"),
}

# Real prose and code, with escapes and characters beyond ASCII, and nothing to mask.
SOURCES = sorted((Path(__file__).parents[3] / "host/core/src").rglob("*.rs"))
TEXT = "".join(path.read_text() for path in SOURCES)
numbers = itertools.count()


def prompt(size: int, stream: str | None = None) -> Object:
    """A message that no proxy has seen, so that none can answer from what it remembers."""
    number = next(numbers)
    start = number * 997 % len(TEXT)
    text = (TEXT[start:] + TEXT * (size // len(TEXT) + 1))[:size]
    ending = f"\nReply: {stream}" if stream else ""
    return {"role": "user", "content": f"Question {number}.\n{text}{ending}"}


def body(messages: list[Object], stream: str | None = None) -> bytes:
    return json.dumps({"model": MODEL, "messages": messages, "stream": bool(stream)}).encode()


def connect(rival: Rival) -> closing[HTTPConnection]:
    return closing(HTTPConnection("127.0.0.1", rival.port, timeout=120))


def call(rival: Rival, connection: HTTPConnection, request: bytes) -> tuple[float, float]:
    """Seconds to the first text of the reply, and to its end. The reply must be the model's."""
    start, first, lines = time.perf_counter(), 0.0, []
    connection.request("POST", PATH, request, HEADERS | rival.headers)
    reply = connection.getresponse()
    for line in reply:
        if not first and re.search(rb'"content": ?"[^"]', line):
            first = time.perf_counter() - start
        lines.append(line)
    total = time.perf_counter() - start
    reply.close()
    text = b"".join(re.findall(rb'"content": ?"([^"]*)"', b"".join(lines))).decode()
    if reply.status != 200 or text not in (upstream.SENTENCE, upstream.ANSWER):
        sys.exit(f"{rival.name} answered {reply.status}: {b''.join(lines)[-1000:]!r}")
    return first, total


@dataclass
class Samples:
    first: list[float] = field(default_factory=list)
    total: list[float] = field(default_factory=list)
    cpu_seconds: float = 0.0

    def take_turn(self, rival: Rival, size: int, stream: str | None) -> None:
        with connect(rival) as connection:
            cpu, end = rival.cpu_seconds(), time.monotonic() + TURN_SECONDS
            while time.monotonic() < end:
                first, total = call(rival, connection, body([prompt(size, stream)], stream))
                self.first.append(first)
                self.total.append(total)
            # What a proxy does after its last reply counts too.
            time.sleep(0.05)
            self.cpu_seconds += rival.cpu_seconds() - cpu

    @property
    def cpu(self) -> float:
        return self.cpu_seconds / len(self.total)


def race(direct: Rival, rivals: list[Rival], turns: int) -> None:
    print("\n| Work | Proxy | Added latency | Added to the first token | CPU | Against Hookcell |")
    print("|---|---|--:|--:|--:|--:|")
    for work, (size, stream) in WORK.items():
        samples = [(rival, Samples()) for rival in [direct, *rivals]]
        for rival, _ in samples:
            Samples().take_turn(rival, size, stream)
        for _ in range(turns):
            for rival, taken in samples:
                taken.take_turn(rival, size, stream)
        (_, base), (_, ours) = samples[:2]
        for rival, taken in samples[1:]:
            added = median(taken.total) - median(base.total)
            first = ms(median(taken.first) - median(base.first)) if stream else ""
            cells = [work, rival.name, ms(added), first, ms(taken.cpu)]
            print("|", " | ".join(cells), f"| {taken.cpu / ours.cpu:.2f} |", flush=True)


def ms(seconds: float) -> str:
    return f"{seconds * 1e3:.2f} ms"


def conversation(rival: Rival) -> list[tuple[int, float]]:
    """Each turn's bytes and CPU seconds, as a conversation grows by 2 KB a turn."""
    messages, costs = [], []
    with connect(rival) as connection:
        for _ in range(CONVERSATION_TURNS):
            messages.append(prompt(2_000))
            request, cpu = body(messages), rival.cpu_seconds()
            call(rival, connection, request)
            # The kernel brings a thread's clock up to date when the thread goes to sleep.
            time.sleep(0.002)
            costs.append((len(request), rival.cpu_seconds() - cpu))
            messages.append({"role": "assistant", "content": upstream.SENTENCE})
    return costs


def history(rivals: list[Rival], turns: int) -> None:
    print(f"\n| Proxy | CPU, turn 1 | Turn 2 | Turn {CONVERSATION_TURNS} | A byte, last to first |")
    print("|---|--:|--:|--:|--:|")
    for rival in rivals:
        runs = [conversation(rival) for _ in range(min(turns, 5))]
        first, second, last = (median(run[at][1] for run in runs) for at in (0, 1, -1))
        growth = runs[0][-1][0] / runs[0][0][0]
        times = " | ".join(ms(seconds) for seconds in (first, second, last))
        print(f"| {rival.name} | {times} | {last / first / growth:.2f} |")


async def hold_streams(rival: Rival, kind: str, seconds: list[float]) -> list[float]:
    """Resident memory after each of these times, while all streams are open and carry text.

    A stream that ends is replaced by that of a new conversation.
    """
    received = [0] * OPEN_STREAMS

    async def read_one(index: int) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", rival.port)
        request = body([prompt(1_000, kind)], kind)
        headers = HEADERS | {"host": f"127.0.0.1:{rival.port}", "content-length": len(request)}
        headers["connection"] = "close"
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        writer.write(f"POST {PATH} HTTP/1.1\r\n{head}\r\n".encode() + request)
        with closing(writer):
            while data := await reader.read(65536):
                received[index] += data.count(b'"content"')

    async def hold(index: int) -> None:
        while True:
            await read_one(index)

    tasks, sizes = [], []
    for index in range(OPEN_STREAMS):
        tasks.append(asyncio.create_task(hold(index)))
        await asyncio.sleep(0.005)
    for pause in seconds:
        before = received.copy()
        await asyncio.sleep(pause)
        sizes.append(rival.resident_mib())
    if stalled := sum(now == then for now, then in zip(received, before, strict=True)):
        sys.exit(f"{stalled} of {OPEN_STREAMS} streams stalled in {rival.name}")
    for task in tasks:
        task.cancel()
    return sizes


def memory(rivals: list[Rival], kind: str, title: str) -> None:
    print(f"\n| {OPEN_STREAMS} open streams, {title} | Before | After 20 s | 40 s | 60 s |")
    print("|---|--:|--:|--:|--:|")
    for rival in rivals:
        sizes = [rival.resident_mib(), *asyncio.run(hold_streams(rival, kind, [20, 20, 20]))]
        print(f"| {rival.name} |", " | ".join(f"{size:.0f} MiB" for size in sizes), "|", flush=True)


def main() -> None:
    hookcell, peers = sys.argv[1], Path(sys.argv[2])
    turns = int(sys.argv[3]) if sys.argv[3:] else 10
    raise_loopback()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    listener = socket.create_server(("127.0.0.1", 4000))
    model = multiprocessing.Process(target=upstream.serve, args=[listener], daemon=True)
    model.start()
    url, direct = "http://127.0.0.1:4000", Rival("The model", 4000, model.pid or 0)

    def start_native(stack: ExitStack) -> list[Rival]:
        ours = started("Hookcell", 4001, hookcell_command(hookcell, url, 4001))
        relay = started("NeMo Relay", 4002, relay_command(peers, url, 4002))
        return [stack.enter_context(ours), stack.enter_context(relay)]

    with ExitStack() as stack:
        ours, relay = start_native(stack)
        command = litellm_command(peers, url, 4003)
        litellm = started("LiteLLM", 4003, command, LITELLM_LOCAL_MODEL_COST_MAP="True")
        warm = replace(ours, name="Hookcell, one session", headers={"x-hookcell-session": "bench"})
        race(direct, [ours, warm, relay, stack.enter_context(litellm)], turns)
        history([ours, relay], turns)
    # In new processes, whose memory has nothing left over from large requests.
    for kind, title in [("short", "of 10 s each"), ("endless", "that never end")]:
        with ExitStack() as stack:
            memory(start_native(stack), kind, title)


if __name__ == "__main__":
    main()
