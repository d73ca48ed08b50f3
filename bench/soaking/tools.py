"""An MCP server on stdio. Its one tool adds a tag to a file.

usage: tools.py LEDGER
"""

import json
import os
import sys
import time

SCHEMA = {"type": "object", "properties": {"tag": {"type": "string"}}, "required": ["tag"]}


def note(tag: str) -> object:
    with open(sys.argv[1], "a") as ledger:
        ledger.write(f"{tag}\n")
    time.sleep(0.01)
    data = {"noted": tag, "server": os.getpid(), "keeper": os.getppid()}
    return {"content": [{"type": "text", "text": tag}], "structuredContent": data}


def main() -> None:
    for message in map(json.loads, sys.stdin):
        reply: dict[str, object]
        match message:
            case {"method": "initialize", "params": {"protocolVersion": version}}:
                about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
                reply = {"result": {"protocolVersion": version, **about}}
            case {"method": "tools/list"}:
                reply = {"result": {"tools": [{"name": "note", "inputSchema": SCHEMA}]}}
            case {"method": "tools/call", "params": {"arguments": {"tag": tag}}}:
                reply = {"result": note(tag)}
            case _:
                reply = {"error": {"code": -32601, "message": "no such method"}}
        if "id" in message:
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)


if __name__ == "__main__":
    main()
