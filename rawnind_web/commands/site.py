"""The commands that run the site."""

import errno
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import Annotated, NoReturn

import typer


class Queue(StrEnum):
    ANALYSIS = "analysis"
    INFERENCE = "inference"


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    demo: Annotated[bool, typer.Option("--demo", help="Show simulated scenes, kept apart from real data.")] = False,
    web_only: Annotated[bool, typer.Option("--web-only", help="Leave workers and the sweeper to others.")] = False,
) -> None:
    """Run the site and its workers until interrupted."""
    listener = _listen(host, port)
    if demo:
        os.environ["RAWNIND_DEMO"] = "1"
    with _site():
        from django.conf import settings
        from django.core.management import call_command
        from django.db import connection

        from curation.accounts.owner import link_path
        from rawnind_web import sqlite_broker
        from rawnind_web.launcher import Child, supervise

        call_command("migrate", verbosity=0, skip_checks=True)
        if not settings.REDIS_URL:
            sqlite_broker.prepare()
        owner_link = link_path()
        connection.close()

    children = [Child(["web", str(listener.fileno())], descriptors=[listener.fileno()])]
    if not web_only:
        children += [Child(["worker", Queue.ANALYSIS]), Child(["sweeper"])]
    if settings.DEMO:
        children.append(Child(["demo"], once=True))

    url = (not demo and settings.SITE_URL) or f"http://127.0.0.1:{listener.getsockname()[1]}"
    typer.echo(f"{'The demo, with simulated data,' if settings.DEMO else 'RawNIND Web'} is at {url}/")
    typer.echo(f"Its data is in {settings.DATA_DIR}")
    if owner_link:
        typer.echo(f"To become its owner and first curator, open this link, which works once:\n  {url}{owner_link}")
    typer.echo("Press Ctrl-C to stop.")
    supervise(children)


def worker(
    queue: Annotated[list[Queue] | None, typer.Option(help="May be repeated.", show_default="analysis")] = None,
) -> None:
    """Run one more worker, here or on another machine."""
    with _site():
        from rawnind_web.services import run_worker

    queues = queue or [Queue.ANALYSIS]
    typer.echo(f"Working on: {', '.join(queues)}")
    run_worker(queues)


def sweeper() -> None:
    """Requeue the jobs of dead workers. `serve` runs one, unless it is --web-only."""
    with _site():
        from rawnind_web.services import run_sweeper

    with suppress(KeyboardInterrupt):
        run_sweeper()


def manage(context: typer.Context) -> None:
    """Run one of Django's own commands, such as `changepassword NAME`."""
    with _site():
        from django.core.management import execute_from_command_line

        execute_from_command_line(["rawnind manage", *context.args])


def _listen(host: str, port: int) -> socket.socket:
    """The launcher holds the socket, so that requests wait while the web process starts or restarts."""
    try:
        return socket.create_server((host, port), backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            _stop(f"Port {port} is already in use. Stop what is using it, or choose another with --port.")
        _stop(f"Cannot listen on {host}, port {port}: {error.strerror}")


@contextmanager
def _site() -> Iterator[None]:
    """Loads Django. A data folder or database that cannot be used ends the command with one line."""
    from django.db import OperationalError

    from rawnind_web.services import set_up

    try:
        set_up()
    except OSError as error:
        _stop(f"Cannot use the data folder: {error}")
    try:
        yield
    except OperationalError as error:
        _stop(f"Cannot use the database: {' '.join(str(error).split())}")


def _stop(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)
