"""Settings, URLs, the Celery app, the `rawnind` command and the launcher."""
