"""Points Copilot CLI at the mock model, and takes a turn with it."""

import json
import os
from pathlib import Path

from replies import Object

# Copilot unpacks itself here. That takes some seconds, so all runs share it.
UNPACKED = Path(__file__).parents[2] / ".tools/agents/cache"


def set_up(url: str, key: str) -> None:
    """Only the GPT-5 models, which use the Responses API, are given `apply_patch`."""
    os.environ.update(
        COPILOT_OFFLINE="true",
        COPILOT_AUTO_UPDATE="false",
        COPILOT_PROVIDER_BASE_URL=f"{url}/v1",
        COPILOT_PROVIDER_API_KEY=key,
        COPILOT_PROVIDER_WIRE_API="responses",
        COPILOT_MODEL="gpt-5.4",
        XDG_CACHE_HOME=str(UNPACKED),
    )
    config = Path.home() / ".copilot/config.json"
    config.parent.mkdir(exist_ok=True)
    config.write_text(json.dumps({"trustedFolders": [os.getcwd()]}))


def command(program: str, script: Object) -> list[str]:
    return [program, "-p", script["prompt"], *script.get("flags", ["--allow-all-tools"])]
