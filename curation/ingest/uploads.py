"""Taking a contributor's files, and their word that the bracket is complete."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import Protocol

from django.conf import settings
from django.db import transaction
from django.db.models import Q, Sum
from django.utils import timezone

from curation import storage
from curation.models import Bracket, Job, Upload, is_curator
from imaging.errors import RefusedFile
from imaging.limits import MAX_BYTES

MAX_FILES = 200  # in one bracket; the most in a RawNIND scene is a few dozen
CHUNK_BYTES = 1 << 20
LONGEST_NAME = 255
CONTROL_CHARACTERS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")  # with those that reverse text


class OverLimit(RefusedFile):
    """Refused for its size, or for want of room in its bracket or account."""


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def receive(bracket: Bracket, name: str, body: Readable, size: int) -> tuple[Upload, bool]:
    """Stores a file and queues its inspection. Also says whether it is new: sending it again adds nothing."""
    # macOS decomposes accents, and a message must stay on one line.
    name = CONTROL_CHARACTERS.sub("\N{REPLACEMENT CHARACTER}", unicodedata.normalize("NFC", name))[-LONGEST_NAME:]
    if not bracket.uploads.filter(name=name, blob__size=size).exists():
        _check_limits(bracket, name, size)
    blob = storage.store(_chunks(name, body, size))
    with transaction.atomic():
        bracket.lock()
        upload = bracket.uploads.filter(blob=blob, name=name).first()
        created = upload is None
        if upload is None:
            _check_limits(bracket, name, size)  # again, as other files may have arrived meanwhile
            upload = bracket.uploads.create(blob=blob, name=name)
        # A file may have been refused through no fault of its own, as when its decoder was killed.
        if created or upload.state == Upload.State.REFUSED:
            upload.state, upload.cause = Upload.State.RECEIVED, ""
            upload.save(update_fields=["state", "cause"])
            Job.objects.enqueue(Job.Kind.INSPECT, bracket, upload=upload)
    return upload, created


@transaction.atomic
def submit(bracket: Bracket, clean: Collection[int] = ()) -> None:
    """Has the files sent so far sorted into pairs. `clean`, if given, holds all the uploads that are clean."""
    bracket.lock()
    bracket.submitted_at = timezone.now()
    bracket.problem = ""
    bracket.save(update_fields=["submitted_at", "problem"])
    if clean:
        bracket.uploads.update(named_clean=Q(pk__in=clean))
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


def _check_limits(bracket: Bracket, name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise OverLimit(name, f"is {size:,} bytes, and the limit is {MAX_BYTES:,}")
    if bracket.uploads.count() >= MAX_FILES:
        raise OverLimit(name, f"a bracket holds at most {MAX_FILES} files")
    contributor = bracket.scene.contributor
    if not is_curator(contributor):
        used = Upload.objects.managed_by(contributor).aggregate(bytes=Sum("blob__size", default=0))["bytes"]
        if used + size > settings.QUOTA_GB * 1e9:
            raise OverLimit(name, f"would take this account past its {settings.QUOTA_GB:g} GB; ask the site's owner")
