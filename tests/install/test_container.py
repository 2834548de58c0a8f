"""The container definition, as far as it can be run with no container engine."""

import json
import shlex
import shutil
import sys

import pytest
from support import TOOLS, blocks, run

from container import CONTEXT, Container, Image

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has namespaces")

TOKEN = "a-made-up-token-for-tests"
CALL = {"id": "1", "name": "bash", "args": {"command": "git reset --hard"}}
SHOWN_CONTEXT = next(text for language, text in blocks("docs/commands.md") if language == "json")


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    return Image(tmp_path_factory.mktemp("root"))


@pytest.fixture(scope="module")
def volume(tmp_path_factory):
    """One for all, so that the guards are compiled once."""
    return tmp_path_factory.mktemp("volume")


@pytest.fixture
def start(image, volume):
    started = []

    def start(*command, mounts=None):
        started.append(Container(image, command, TOKEN, {image.volume: volume, **(mounts or {})}))
        started[-1].wait_for_health(True)
        return started[-1]

    yield start
    for container in started:
        container.process.kill()
        container.process.communicate()


def shown_command(name):
    """What follows the image's name where the installation page starts this container."""
    lines = "".join(text for _, text in blocks("docs/install.md")).replace("\\\n", "").splitlines()
    (line,) = [
        line for line in lines if line.startswith("docker run") and f"--name {name} " in line
    ]
    words = shlex.split(line)
    return words[words.index("hookcell:latest") + 1 :]


def test_the_definition_passes_its_linter():
    linter = TOOLS / "install-check/node_modules/.bin/dockerfile-utils"
    assert run(linter, "lint", CONTEXT / "Dockerfile") == ""


@pytest.mark.parametrize("name", ["hookcell", "gateway", "mcp", "console"])
def test_each_server_gets_healthy_as_no_root_and_stops_cleanly(start, name):
    container = start(*shown_command(name))
    status = container.exec("cat", "/proc/1/status").stdout
    assert "Name:\ttini\n" in status and "Uid:\t10001\t" in status
    assert "CapEff:\t0000000000000000" in status
    assert container.stop() == 0


def test_the_policy_is_the_built_in_one(start, tmp_path):
    def digest(container):
        return container.request("http://127.0.0.1:8484/healthz")

    assert digest(start()) == digest(start(mounts={"/config/hookcell": tmp_path}))


def test_a_verdict_is_logged_on_the_volume_and_a_console_shows_it(start):
    service = start()
    context = {**json.loads(SHOWN_CONTEXT), "tool_call": CALL, "target": CALL["args"]}
    answer = service.request("http://127.0.0.1:8484/v1/emit", json.dumps(context))
    assert answer["proceed"] is False and "git_discards_work" in json.dumps(answer)
    assert service.stop() == 0

    console = start(*shown_command("console"))
    token = console.exec("hookcell", "console", "token", "add", "dana").stdout.strip()
    assert console.request("http://127.0.0.1:8486/api/session", token=token)["approver"] == "dana"
    assert "git_discards_work" in console.exec("hookcell", "audit", "show").stdout


def test_a_mounted_policy_is_used_and_a_log_that_cannot_be_written_is_unhealthy(
    start, volume, tmp_path
):
    (volume / "logs").mkdir()
    policy = 'audit.path = "/data/logs/audit.jsonl"\n[[interceptor]]\nsource = "builtin:allow"\n'
    (tmp_path / "hookcell.toml").write_text(policy)
    container = start("serve", "--listen=0.0.0.0:9000", mounts={"/config/hookcell": tmp_path})
    shutil.rmtree(volume / "logs")
    (volume / "logs").touch()
    container.wait_for_health(False)
