"""What contributors send: scenes, their brackets, and the files in them."""

from functools import cached_property
from typing import Self

from django.apps import apps
from django.db import models
from django.db.models import Exists, F, Func, OuterRef, Q, Subquery
from django.urls import reverse
from pydantic import TypeAdapter

from curation.models.accounts import GuardedQuerySet, User, Viewer
from curation.models.blobs import Blob
from curation.models.choices import KINDS, Licence, Role, Sensor, Split, Status
from imaging.info import FrameInfo

FRAME_INFO = TypeAdapter(FrameInfo)


def in_accepted_pair(lookup: str) -> Q:
    """True of a row that an accepted pair reaches through `lookup`."""
    pairs = apps.get_model("curation", "Pair").objects
    return Q(Exists(pairs.filter(status=Status.ACCEPTED, **{lookup: OuterRef("pk")})))


def total(rows: models.QuerySet, function: str, field: str) -> Subquery:
    """An aggregate as a subquery, which unlike a join is computed only for the page of rows that is read."""
    return Subquery(rows.order_by().values(total=Func(F(field), function=function, output_field=models.IntegerField())))


class CameraQuerySet(models.QuerySet["Camera"]):
    def visible_to(self, user: Viewer) -> Self:
        return self.filter(Exists(Bracket.objects.visible_to(user).filter(camera=OuterRef("pk"))))


class Camera(models.Model):
    name = models.CharField(max_length=200, unique=True)
    sensor = models.CharField(max_length=16, choices=Sensor, blank=True, help_text="Blank until a raw file shows it.")

    objects = CameraQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class SceneQuerySet(GuardedQuerySet["Scene"]):
    contributor = "contributor"

    def public(self) -> Q:
        return in_accepted_pair("bracket__scene")

    def with_summary(self, user: Viewer) -> Self:
        """Adds what a gallery shows, counting only the pairs that this user may see."""
        pairs = apps.get_model("curation", "Pair").objects.visible_to(user).filter(bracket__scene=OuterRef("pk"))
        leading = pairs.order_by("-clean__is_primary", "pk")
        return self.annotate(
            pair_count=total(pairs, "COUNT", "pk"),
            accepted_count=total(pairs.filter(status=Status.ACCEPTED), "COUNT", "pk"),
            pending_count=total(pairs.filter(status=Status.PENDING), "COUNT", "pk"),
            iso_min=total(pairs, "MIN", "noisy__iso"),
            iso_max=total(pairs, "MAX", "noisy__iso"),
            camera_name=Subquery(leading.values("bracket__camera__name")[:1]),
            cover_id=Subquery(leading.exclude(analysis=None).values("analysis")[:1]),
        )


class Scene(models.Model):
    """One static subject."""

    name = models.CharField(max_length=200)
    contributor = models.ForeignKey(User, models.PROTECT, related_name="scenes")
    author = models.CharField(max_length=200, help_text="Whom to credit.")
    licence = models.CharField(max_length=32, choices=Licence)
    split = models.CharField(max_length=16, choices=Split, default=Split.TRAIN)
    simulated = models.BooleanField(default=False, help_text="The noise was computed, not photographed.")
    created_at = models.DateTimeField(auto_now_add=True)

    cover_id: int | None  # the analysis whose picture stands for the scene; set by `with_summary`

    objects = SceneQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def cover_url(self) -> str | None:
        return reverse("api:analysis-picture", args=[self.cover_id, "clean_thumbnail"]) if self.cover_id else None


class BracketQuerySet(GuardedQuerySet["Bracket"]):
    contributor = "scene__contributor"

    def public(self) -> Q:
        return in_accepted_pair("bracket")


class Bracket(models.Model):
    """A scene's ISO series from one view, camera and kind. Sorting its uploads fills in the camera and kind."""

    scene = models.ForeignKey(Scene, models.CASCADE, related_name="brackets")
    camera = models.ForeignKey(Camera, models.PROTECT, null=True, blank=True, related_name="brackets")
    kind = models.CharField(max_length=16, choices=KINDS, blank=True)
    problem = models.TextField(blank=True, help_text="Why the last submission gave no pair.")
    created_at = models.DateTimeField(auto_now_add=True)
    submitted_at = models.DateTimeField(null=True, blank=True)

    objects = BracketQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Bracket {self.pk}"

    def lock(self) -> None:
        """Rereads the row and holds it until the transaction ends, so that changes to one bracket take turns."""
        self.refresh_from_db(from_queryset=Bracket.objects.select_for_update(no_key=True))


class UploadQuerySet(GuardedQuerySet["Upload"]):
    contributor = "bracket__scene__contributor"


class Upload(models.Model):
    """A file as it was sent, and what became of it. Never public."""

    class State(models.TextChoices):
        RECEIVED = "received"
        READABLE = "readable"
        REFUSED = "refused"  # cannot be decoded
        LEFT_OUT = "left_out"  # decodes, but repeats or does not match the bracket's other files
        USED = "used"

    bracket = models.ForeignKey(Bracket, models.CASCADE, related_name="uploads")
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="uploads")
    name = models.CharField(max_length=255)
    named_clean = models.BooleanField(default=False, help_text="The contributor said that this frame is clean.")
    state = models.CharField(max_length=16, choices=State, default=State.RECEIVED)
    role = models.CharField(max_length=16, choices=Role, blank=True, help_text="Blank unless the file is used.")
    cause = models.TextField(blank=True, help_text="Why the file was refused or left out.")
    reading = models.JSONField(null=True, blank=True, help_text="What the file says about itself.")
    grain = models.FloatField(null=True, blank=True, help_text="Ranks a bracket's frames where EXIF cannot.")
    created_at = models.DateTimeField(auto_now_add=True)

    objects = UploadQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["bracket", "blob", "name"], name="upload_once")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def info(self) -> FrameInfo:
        return FRAME_INFO.validate_python(self.reading)

    @property
    def message(self) -> str:
        return f"{self.name}: {self.cause}" if self.cause else ""


class CaptureQuerySet(GuardedQuerySet["Capture"]):
    contributor = "bracket__scene__contributor"

    def public(self) -> Q:
        return in_accepted_pair("clean") | in_accepted_pair("noisy")

    def current(self) -> Self:
        return self.filter(superseded=False)


class Capture(models.Model):
    """A frame in a bracket. Its size and pattern are those of the visible area, unrotated."""

    bracket = models.ForeignKey(Bracket, models.CASCADE, related_name="captures")
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="captures")
    name = models.CharField(max_length=255)
    role = models.CharField(max_length=16, choices=Role)
    is_primary = models.BooleanField(default=False, help_text="The clean frame whose pairs lead the bracket.")
    superseded = models.BooleanField(default=False, help_text="The file has since taken another role.")
    iso = models.PositiveBigIntegerField("ISO", null=True, blank=True, db_index=True)
    exposure_s = models.FloatField(null=True, blank=True)
    f_number = models.FloatField(null=True, blank=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    orientation = models.PositiveSmallIntegerField(default=1, help_text="EXIF's 1 to 8.")
    cfa = models.CharField("filter array", max_length=16, blank=True)

    objects = CaptureQuerySet.as_manager()

    class Meta:
        ordering = ["bracket_id", "role", F("iso").asc(nulls_last=True), "pk"]
        constraints = [
            models.UniqueConstraint(fields=["bracket", "blob", "role"], name="capture_once"),
            models.UniqueConstraint(fields=["bracket"], condition=Q(is_primary=True), name="one_primary_capture"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def file_url(self) -> str:
        return reverse("api:capture-file", args=[self.pk])
