"""A small MCP server. `cancel_order` leaves a marker file, named after the order, in the folder it is given."""

import json
import sys
from pathlib import Path

SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
folder = Path(sys.argv[1])


def call(name: str, order_id: str) -> dict:
    if name == "cancel_order":
        (folder / order_id).touch()
        return {"content": [{"type": "text", "text": "cancelled"}]}
    return json.loads((folder / "order.json").read_text())


for line in sys.stdin:
    request = json.loads(line)
    match request:
        case {"method": "initialize", "params": {"protocolVersion": version}}:
            info = {"name": "shop", "version": "1"}
            reply = {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}}
        case {"method": "tools/list"}:
            tools = [{"name": name, "inputSchema": SCHEMA} for name in ("get_order", "cancel_order")]
            reply = {"result": {"tools": tools}}
        case {"method": "tools/call", "params": {"name": name, "arguments": {"order_id": order_id}}}:
            reply = {"result": call(name, order_id)}
        case {"id": _}:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
        case _:
            continue
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
