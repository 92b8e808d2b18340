"""Adds the static files to a Django project that leaves them to a web server."""

import importlib
import inspect
import os

from django.conf import settings

module, name = os.environ["FUNCFLOW_DJANGO_APP"].split(":")
application = getattr(importlib.import_module(module), name)
is_asgi = inspect.iscoroutinefunction(application.__call__)

if settings.STATIC_URL and settings.STATIC_URL.startswith("/"):
    from django.contrib.staticfiles import handlers

    if is_asgi:
        application = handlers.ASGIStaticFilesHandler(application)
    elif settings.STATIC_ROOT and os.path.isdir(settings.STATIC_ROOT):
        from whitenoise import WhiteNoise

        application = WhiteNoise(application, root=settings.STATIC_ROOT, prefix=settings.STATIC_URL)
    else:
        application = handlers.StaticFilesHandler(application)
