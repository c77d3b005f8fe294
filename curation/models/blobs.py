"""Stored bytes. `curation.storage` writes and finds them."""

from django.db import models

from curation.models.append_only import AppendOnly, AppendOnlyQuerySet


class Blob(AppendOnly):
    """Bytes under their hash. A hash gives no access: rights come from the row that points here."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    size = models.PositiveBigIntegerField()

    objects = AppendOnlyQuerySet.as_manager()

    def __str__(self) -> str:
        return self.sha256
