"""Serves a Knative Python function. The argument is its format: http or cloudevent."""

import importlib
import os
import sys
import time

from hypercorn.config import Config

import function

# A kept-alive connection stays with its pod after the Service has moved on. The operator says so every few seconds,
# and each answer then ends its connection.
DRAIN_WINDOW = 10.0
DRAIN_HEADER = (b"funcflow-drain", os.environ.get("FUNCFLOW_DRAIN_KEY", "\n").encode())

# The pod's grace period is what ends a request.
Config.graceful_timeout = 86400

middleware = importlib.import_module("func_python." + sys.argv[1])


class Application(middleware.ASGIApplication):
    drain_until = 0.0

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return await super().__call__(scope, receive, send)
        if DRAIN_HEADER in map(tuple, scope["headers"]):
            self.drain_until = time.monotonic() + DRAIN_WINDOW
            await send({"type": "http.response.start", "status": 204})
            return await send({"type": "http.response.body"})
        if time.monotonic() > self.drain_until:
            return await super().__call__(scope, receive, send)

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
