"""Serves a Knative Python function. The argument is its format: http or cloudevent."""

import importlib
import sys
import time

import function

# A kept-alive connection stays with its pod after the Service has moved on. Ending each one in good order once
# it is this old moves busy clients to the new pods while the old ones still serve.
MAX_CONNECTION_AGE = 2.0
first_seen = {}

middleware = importlib.import_module("func_python." + sys.argv[1])


class Application(middleware.ASGIApplication):
    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return await super().__call__(scope, receive, send)
        if len(first_seen) > 10_000:
            first_seen.clear()
        client, now = tuple(scope["client"] or ()), time.monotonic()
        if now - first_seen.setdefault(client, now) <= MAX_CONNECTION_AGE:
            return await super().__call__(scope, receive, send)
        del first_seen[client]

        async def send_and_close(message):
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*message.get("headers", []), (b"connection", b"close")]}
            await send(message)

        return await super().__call__(scope, receive, send_and_close)


if hasattr(function, "new"):
    Application(function.new()).serve()
elif hasattr(function, "handle"):
    Application(middleware.DefaultFunction(function.handle)).serve()
else:
    sys.exit("the package 'function' must export new() or handle()")
