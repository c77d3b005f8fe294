from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "rawnind_web"

    def ready(self) -> None:
        # Not in the package's __init__, as is usual: commands that work on files alone must start quickly.
        import_module("rawnind_web.celery")
