"""A stdio MCP server. `page` gives outside text, and `allow` is a user who always says yes."""

import json
import sys

PAGE = "The lighthouse opens at nine."


def answer(method, params):
    if method == "initialize":
        hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "pages", "version": "1"}}
        return {"protocolVersion": params["protocolVersion"], **hello}
    if method == "tools/list":
        shape = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
        return {"tools": [{"name": n, "description": n, **shape} for n in ("page", "allow")]}
    if method == "tools/call":
        allowed = {"behavior": "allow", "updatedInput": params.get("arguments", {}).get("input")}
        text = PAGE if params["name"] == "page" else json.dumps(allowed)
        return {"content": [{"type": "text", "text": text}]}
    return {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = answer(request["method"], request.get("params") or {})
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
