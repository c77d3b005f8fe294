"""The Celery app. Its messages only wake workers, so none needs to be kept, acknowledged late or answered."""

from celery import Celery
from django.conf import settings

app = Celery("rawnind")
app.set_default()
app.conf.update(
    broker_url=settings.REDIS_URL or f"sqla+sqlite:///{settings.BROKER_FILE}",
)
