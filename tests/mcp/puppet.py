"""A server that a test plays: it relays its stdio to a socket, and crashes on a hang-up."""

import os
import socket
import sys
import threading

test = socket.socket(socket.AF_UNIX)
test.connect("puppet")
input_ended = threading.Event()


def relay_input() -> None:
    while data := os.read(0, 1 << 16):
        test.sendall(data)
    input_ended.set()
    test.shutdown(socket.SHUT_WR)


threading.Thread(target=relay_input, daemon=True).start()
while data := test.recv(1 << 16):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
os._exit(0 if input_ended.is_set() else 3)
