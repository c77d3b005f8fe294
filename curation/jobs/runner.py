"""What a worker does when it is woken."""

import logging
from collections.abc import Callable, Mapping

from curation.jobs.leases import Lease, LeaseLost
from curation.models import Job
from curation.models.jobs import wake
from imaging.errors import RefusedFile

Handler = Callable[[Lease], None]  # works outside any transaction, then saves inside `lease.commit()`

logger = logging.getLogger(__name__)


def run_next(queue: str, handlers: Mapping[str, Handler]) -> bool:
    """Makes one attempt at the queue's most urgent job. False if there was none."""
    lease = Lease.claim(queue)
    if lease is None:
        return False
    try:
        with lease.kept_alive():
            handlers[lease.job.kind](lease)
    except LeaseLost:
        logger.warning("%s outlived its lease, so this attempt's result was dropped", lease.job)
    except RefusedFile as refusal:
        lease.fail(str(refusal))  # another attempt would end the same way
    except Exception as error:
        logger.exception("%s failed on attempt %d", lease.job, lease.job.attempts)
        lease.give_up(_in_plain_words(error))
    # This job may have been queued again, or have been holding another back whose message is spent.
    if Job.objects.ready().filter(queue=queue).exists():
        wake(queue)
    return True


def _in_plain_words(error: Exception) -> str:
    """Contributors read this, so it leaves out the server's paths and queries."""
    if isinstance(error, MemoryError):
        return "the worker ran out of memory"
    if isinstance(error, OSError) and error.strerror:
        return f"the server could not read or write a file ({error.strerror})"
    return f"an internal error ({type(error).__name__}), whose details are in the server's log"
