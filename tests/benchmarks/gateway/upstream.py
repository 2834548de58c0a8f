"""A model that costs next to nothing. `Reply: KIND` in a request asks for a stream."""

import asyncio
import itertools
import json
import re
import socket
from collections.abc import Iterable

from replies import FRAGMENT, Reply, completion, completion_stream

CHUNKS = 250
SENTENCE = "The build passed, and the report lists what changed since Monday. "
ANSWER = (SENTENCE * CHUNKS)[: CHUNKS * FRAGMENT]
# Seconds between two chunks, for each kind of stream.
PAUSES = {"burst": 0.0, "paced": 0.002, "short": 0.1, "endless": 0.1}

WHOLE = json.dumps(completion(Reply(1, None, SENTENCE))).encode()
FRAMES = list(completion_stream(Reply(1, None, ANSWER)))
HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: %b\r\n%b\r\n\r\n"


async def stream(kind: str, writer: asyncio.StreamWriter) -> None:
    writer.write(HEAD % (b"text/event-stream", b"transfer-encoding: chunked"))
    endless = itertools.chain(FRAMES[:1], itertools.cycle(FRAMES[1:-2]))
    frames: dict[str, Iterable[bytes]] = {"endless": endless, "short": FRAMES[:99] + FRAMES[-2:]}
    for frame in frames.get(kind, FRAMES):
        writer.write(b"%x\r\n%b\r\n" % (len(frame), frame))
        await writer.drain()
        await asyncio.sleep(PAUSES[kind])
    writer.write(b"0\r\n\r\n")


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            length = re.search(rb"(?i)content-length: *(\d+)", head)
            body = await reader.readexactly(int(length[1]) if length else 0)
            if kind := re.search(rb"Reply: (\w+)", body):
                await stream(kind[1].decode(), writer)
            else:
                length_line = b"content-length: %d" % len(WHOLE)
                writer.write(HEAD % (b"application/json", length_line) + WHOLE)
    except (ConnectionError, asyncio.IncompleteReadError):
        writer.close()


def serve(listener: socket.socket) -> None:
    async def forever() -> None:
        server = await asyncio.start_server(answer, sock=listener, backlog=1024)
        await server.serve_forever()

    asyncio.run(forever())
