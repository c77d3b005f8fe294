"""What kombu's SQLite transport needs to serve as the one-machine broker."""

import sqlite3
from contextlib import closing

from django.conf import settings
from kombu.transport.sqlalchemy import Transport

from curation.models import Job
from rawnind_web.celery import app


def prepare() -> None:
    """Creates the file and its queues, which processes that start together would race to do."""
    with closing(sqlite3.connect(settings.BROKER_FILE)) as database:
        database.execute("PRAGMA journal_mode=WAL")
    with app.connection_for_write() as connection:
        for queue in Job.Queue.values:
            connection.default_channel.queue_declare(queue)


def poll_quickly() -> None:
    Transport.polling_interval = 0.05  # it refuses this as an option, and its default is a second


def prune() -> None:
    """The transport only hides the messages that it has delivered."""
    with closing(sqlite3.connect(settings.BROKER_FILE)) as database, database:
        database.execute("DELETE FROM kombu_message WHERE NOT visible")
