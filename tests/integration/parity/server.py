"""An MCP server that runs nothing. It saves the arguments, and gives the result in `_meta`."""

import json
import sys
from pathlib import Path

for line in sys.stdin:
    request = json.loads(line)
    params = request["params"]
    Path(f"{request['id']}.json").write_text(json.dumps(params["arguments"]))
    response = {"jsonrpc": "2.0", "id": request["id"], "result": params["_meta"]["result"]}
    print(json.dumps(response), flush=True)
