import json
from urllib.parse import parse_qs


def new():
    return Greeter()


class Greeter:
    async def handle(self, scope, receive, send):
        [name, *_] = parse_qs(scope["query_string"].decode()).get("name", ["world"])
        body = json.dumps({"message": f"Hello, {name}!"}).encode()
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"application/json")]})
        await send({"type": "http.response.body", "body": body})
