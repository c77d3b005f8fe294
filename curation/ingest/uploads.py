"""Taking a contributor's files, and their word that the bracket is complete."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import Protocol

from django.db import transaction
from django.utils import timezone

from curation import storage
from curation.models import Bracket, Job, Upload
from imaging.errors import RefusedFile
from imaging.limits import MAX_BYTES

MAX_FILES = 200  # in one bracket; the most in a RawNIND scene is a few dozen
CHUNK_BYTES = 1 << 20


class OverLimit(RefusedFile):
    """Refused before any of it was read."""


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def receive(bracket: Bracket, name: str, body: Readable, size: int) -> tuple[Upload, bool]:
    """Stores a file and queues its inspection. Also says whether it is new: sending it again changes nothing."""
    # macOS decomposes accents, and a message must stay on one line.
    name = re.sub(r"[\x00-\x1f\x7f]", "\N{REPLACEMENT CHARACTER}", unicodedata.normalize("NFC", name))
    if size > MAX_BYTES:
        raise OverLimit(name, f"is {size:,} bytes, and the limit is {MAX_BYTES:,}")
    if bracket.uploads.count() >= MAX_FILES and not bracket.uploads.filter(name=name).exists():
        raise _bracket_full(name)
    blob = storage.store(_chunks(name, body, size))
    with transaction.atomic():
        bracket.lock()
        upload, created = bracket.uploads.get_or_create(blob=blob, name=name)
        if created:
            if bracket.uploads.count() > MAX_FILES:
                raise _bracket_full(name)
            Job.objects.enqueue(Job.Kind.INSPECT, bracket, upload=upload)
    return upload, created


@transaction.atomic
def submit(bracket: Bracket, clean: Collection[int] = ()) -> None:
    """Has the files sent so far sorted into pairs. `clean` holds the uploads that the contributor calls clean."""
    bracket.lock()
    bracket.submitted_at = timezone.now()
    bracket.problem = ""
    bracket.save(update_fields=["submitted_at", "problem"])
    unplaced = bracket.uploads.exclude(state=Upload.State.USED)
    unplaced.exclude(pk__in=clean).update(named_clean=False)
    unplaced.filter(pk__in=clean).update(named_clean=True)
    queue_sorting(bracket)


def queue_sorting(bracket: Bracket) -> None:
    """The caller holds the bracket's lock."""
    if not bracket.jobs.filter(kind=Job.Kind.SORT, state=Job.State.QUEUED).exists():
        Job.objects.enqueue(Job.Kind.SORT, bracket)


def _chunks(name: str, body: Readable, size: int) -> Iterator[bytes]:
    received = 0
    while received < size:
        chunk = body.read(min(CHUNK_BYTES, size - received))
        if not chunk:
            raise RefusedFile(name, f"only {received:,} of its {size:,} bytes arrived, so send it again")
        received += len(chunk)
        yield chunk


def _bracket_full(name: str) -> OverLimit:
    return OverLimit(name, f"a bracket holds at most {MAX_FILES} files")
