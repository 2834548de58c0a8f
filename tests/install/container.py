"""Runs the container definition in unprivileged namespaces, with no container engine.

COPY, ENV, USER, VOLUME, ENTRYPOINT, CMD, HEALTHCHECK and STOPSIGNAL are read from the Dockerfile.
FROM and RUN are not run: this system's /usr stands in for the base image. The root is read-only,
and the container has a network of its own with nothing but loopback.
"""

import json
import shlex
import shutil
import signal
import subprocess
import time
from collections import defaultdict
from pathlib import Path

from support import DIST, TOOLS

CONTEXT = DIST / "container"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
SYSTEM = [path for path in ["bin", "sbin", "lib", "lib64"] if Path("/usr", path).exists()]
LOOPBACK_UP = """
import fcntl, socket, struct
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
"""
REQUEST = """
import sys, urllib.request
url, token, body = sys.argv[1:]
headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
request = urllib.request.Request(url, body.encode() or None, headers)
print(urllib.request.urlopen(request).read().decode())
"""


class Image:
    def __init__(self, root):
        self.root, self.instructions = root, defaultdict(list)
        for line in (CONTEXT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
            name, _, rest = line.partition(" ")
            self.instructions[name].append(rest)
        for line in self.instructions["COPY"]:
            *files, destination = line.split()
            self.copy([CONTEXT / file for file in files], destination)
        unpacked = TOOLS / "tini/usr/bin/tini"
        self.copy([unpacked if unpacked.exists() else TOOLS / "bin/tini"], "/usr/local/bin")
        self.copy(["/etc/ssl/certs/ca-certificates.crt"], "/etc/ssl/certs")
        for path in SYSTEM:
            (root / "usr" / path).mkdir()
            (root / path).symlink_to(f"usr/{path}")
        (self.volume,) = self.words("VOLUME")
        for path in ["dev", "proc", self.volume.lstrip("/")]:
            (root / path).mkdir()

    def copy(self, files, destination):
        directory = self.root / destination.lstrip("/")
        directory.mkdir(parents=True, exist_ok=True)
        for file in files:
            shutil.copy(file, directory)

    def setting(self, name):
        return self.instructions[name][-1]

    def words(self, name):
        """The JSON list at the end of an instruction."""
        line = self.setting(name)
        return json.loads(line[line.index("[") :])


class Container:
    def __init__(self, image, command, token, mounts):
        """`mounts` has a directory for each path in the container. Only the volume is writable."""
        self.image, self.token = image, token
        variables = [f"PATH={PATH}", f"HOOKCELL_TOKEN={token}", *image.setting("ENV").split()]
        self.environment = ["env", "-i", *variables]
        user, group = image.setting("USER").split(":")
        unshare = ["unshare", f"--map-user={user}", f"--map-group={group}", "--keep-caps"]
        unshare += ["--mount", "--net", "--pid", "--kill-child"]
        script = "\n".join(map(shlex.join, self.start_up(command, mounts)))
        self.process = subprocess.Popen(
            [*unshare, "sh", "-ec", script], env={"PATH": PATH}, stdout=subprocess.PIPE, text=True
        )
        assert self.process.stdout.readline().startswith("http://"), "it prints its address"
        outer = self.process.pid
        self.pid = Path(f"/proc/{outer}/task/{outer}/children").read_text().strip()

    def start_up(self, command, mounts):
        root = str(self.image.root)
        yield ["python3", "-c", LOOPBACK_UP]
        yield ["mount", "--bind", "-o", "ro", root, root]
        yield ["mount", "--rbind", "/dev", f"{root}/dev"]
        yield ["mount", "-t", "proc", "proc", f"{root}/proc"]
        for path, source in {**{f"/usr/{p}": f"/usr/{p}" for p in SYSTEM}, **mounts}.items():
            mode = "rw" if path == self.image.volume else "ro"
            yield ["mount", "--rbind", "-o", mode, str(source), root + path]
        unprivileged = ["setpriv", "--inh-caps=-all", "--ambient-caps=-all", "--no-new-privs"]
        program = [*self.image.words("ENTRYPOINT"), *(command or self.image.words("CMD"))]
        yield ["exec", "chroot", root, *unprivileged, *self.environment, *program]

    def exec(self, *command):
        """As `docker exec`."""
        enter = ["nsenter", f"--target={self.pid}", "--preserve-credentials", "--user"]
        enter += ["--mount", "--net", "--pid", "--root", "--wd"]
        return subprocess.run([*enter, *self.environment, *command], capture_output=True, text=True)

    def request(self, url, body="", token=None):
        ended = self.exec("python3", "-c", REQUEST, url, token or self.token, body)
        assert ended.returncode == 0, ended.stderr
        return json.loads(ended.stdout)

    def is_healthy(self):
        return self.exec(*self.image.words("HEALTHCHECK")).returncode == 0

    def wait_for_health(self, wanted):
        deadline = time.monotonic() + 120
        while self.is_healthy() != wanted:
            assert time.monotonic() < deadline, self.exec(*self.image.words("HEALTHCHECK"))
            time.sleep(0.2)

    def stop(self):
        """As `docker stop`. Returns the exit code."""
        number = signal.Signals[self.image.setting("STOPSIGNAL")].value
        subprocess.run(["kill", f"-{number}", self.pid], check=True)
        return self.process.wait(timeout=60)
