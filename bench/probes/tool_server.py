"""An MCP server on stdio that only lists tools.

usage: tool_server.py TOOLS_A_PAGE PAGES BYTES_OF_PADDING
"""

import json
import sys


def main() -> None:
    tools, pages, padding = map(int, sys.argv[1:])
    schema = {"type": "object", "properties": {"query": {"type": "string"}}}
    for line in sys.stdin:
        message = json.loads(line)
        params, reply = message.get("params") or {}, {"jsonrpc": "2.0", "id": message.get("id")}
        if message["method"] == "initialize":
            reply["result"] = {
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "tools", "version": "1"},
            }
        elif message["method"] == "tools/list":
            page, about = int(params.get("cursor") or 1), "Finds a thing" + " " * padding
            listed = [
                {"name": f"find_{page}_{n}", "description": about, "inputSchema": schema}
                for n in range(tools)
            ]
            reply["result"] = {
                "tools": listed,
                "nextCursor": f"{page + 1}" if page < pages else None,
            }
        else:
            reply["error"] = {"code": -32601, "message": "no such method"}
        if "id" in message:
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
