"""Pairs, what workers measured of them, and what curators decided."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

from django.db import models, transaction
from django.db.models import F, Q
from django.urls import reverse
from pydantic import TypeAdapter

from curation.models.accounts import GuardedQuerySet, User, Viewer, is_curator
from curation.models.append_only import AppendOnly, AppendOnlyQuerySet
from curation.models.blobs import Blob
from curation.models.choices import RECIPES, VERDICTS, Outcome, Status, Subject
from curation.models.display import Display
from curation.models.scenes import Bracket, Capture
from imaging.pairs.results import METHOD_VERSION, Figures

FIGURES, DISPLAY = TypeAdapter(Figures), TypeAdapter(Display)


class CannotDecide(Exception):
    """The pair is not as the curator saw it. The text says why, in words for them."""


class PairQuerySet(GuardedQuerySet["Pair"]):
    contributor = "bracket__scene__contributor"

    def public(self) -> Q:
        return Q(status=Status.ACCEPTED)

    def current(self) -> Self:
        return self.filter(superseded=False)

    def for_display(self) -> Self:
        """Loads all that a page or the API shows of a pair, in two queries."""
        related = self.select_related("bracket__scene", "bracket__camera", "clean", "noisy", "analysis", "mask")
        return related.prefetch_related("analysis__picture_set")

    def in_bracket_order(self) -> Self:
        return self.order_by("bracket_id", "-clean__is_primary", "clean_id", F("noisy__iso").asc(nulls_last=True), "pk")


class Pair(models.Model):
    bracket = models.ForeignKey(Bracket, models.CASCADE, related_name="pairs")
    # This hides `Model.clean()`, so no form can edit a pair; its verbs below are the only way to change one.
    clean = models.ForeignKey(Capture, models.CASCADE, related_name="pairs_as_clean")  # type: ignore[assignment]
    noisy = models.ForeignKey(Capture, models.CASCADE, related_name="pairs_as_noisy")
    analysis = models.ForeignKey("Analysis", models.PROTECT, null=True, blank=True, related_name="+")
    mask = models.ForeignKey("MaskRevision", models.PROTECT, null=True, blank=True, related_name="+")
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING, db_index=True)
    mask_status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    revision = models.PositiveIntegerField(default=0, help_text="Rises with every analysis and decision.")
    superseded = models.BooleanField(default=False, help_text="One of its frames has since taken another role.")

    objects = PairQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["clean", "noisy"], name="pair_once"),
            models.CheckConstraint(
                condition=Q(status=Status.PENDING) | Q(analysis__isnull=False, mask__isnull=False),
                name="decided_pair_is_analysed",
            ),
            models.CheckConstraint(condition=~Q(status=Status.ACCEPTED, superseded=True), name="accepted_is_current"),
        ]

    def __str__(self) -> str:
        return f"Pair {self.pk}"

    def is_managed_by(self, user: Viewer) -> bool:
        return is_curator(user) or self.bracket.scene.contributor_id == user.pk

    def mask_for(self, user: Viewer) -> "MaskRevision | None":
        """The current mask, if a user who may see this pair may see its mask too."""
        return self.mask if self.mask_status == Status.ACCEPTED or self.is_managed_by(user) else None

    @transaction.atomic
    def record_analysis(
        self,
        figures: Figures,
        *,
        display: Display,
        decoder: str,
        pictures: Sequence["Picture"],
        mask: Blob,
        overlay: Blob,
    ) -> None:
        """Makes a new analysis and its mask the current ones. No curator has seen them, so the pair is pending."""
        self.refresh_from_db(from_queryset=Pair.objects.select_for_update(no_key=True))
        self.analysis = self.analyses.create(
            recipe=figures.recipe,
            method_version=METHOD_VERSION,
            decoder=decoder,
            verdict=figures.verdict,
            gain=figures.gain,
            alignment_loss=figures.alignment_loss,
            kept=figures.kept,
            ms_ssim=figures.ms_ssim,
            ms_ssim_developed=figures.ms_ssim_developed,
            measured=FIGURES.dump_python(figures, mode="json"),
            displayed=DISPLAY.dump_python(display, mode="json"),
        )
        for picture in pictures:
            picture.analysis = self.analysis
        Picture.objects.bulk_create(pictures)
        self.mask = self.masks.create(
            number=self.masks.count() + 1, analysis=self.analysis, kept=figures.kept, blob=mask, overlay=overlay
        )
        self.status = self.mask_status = Status.PENDING
        self.revision += 1
        self.save()

    def accept(self, *, by: User, revision: int, reason: str = "") -> "Decision":
        return self.decide(Outcome.ACCEPT, by=by, revision=revision, reason=reason)

    def reject(self, *, by: User, revision: int, reason: str = "") -> "Decision":
        return self.decide(Outcome.REJECT, by=by, revision=revision, reason=reason)

    @transaction.atomic
    def decide(
        self, outcome: Outcome, *, by: User, revision: int, subject: Subject = Subject.PAIR, reason: str = ""
    ) -> "Decision":
        """Records a decision on the pair as it was at `revision`. Accepting a pair accepts an undecided mask too."""
        # Of two curators who saw the same revision, only one gets this row.
        won = Pair.objects.current().filter(pk=self.pk, revision=revision).update(revision=revision + 1)
        self.refresh_from_db()
        if not won:
            raise CannotDecide(self._change_since(revision))
        if self.analysis_id is None:
            raise CannotDecide("This pair has not been analysed yet.")
        if subject == Subject.PAIR and outcome == Outcome.ACCEPT and self.mask_status == Status.PENDING:
            self._record(Subject.MASK, outcome, by, reason="")
        decision = self._record(subject, outcome, by, reason)
        self.save(update_fields=["status", "mask_status"])
        return decision

    def _record(self, subject: Subject, outcome: Outcome, by: User, reason: str) -> "Decision":
        assert self.analysis_id and self.mask_id
        setattr(self, "status" if subject == Subject.PAIR else "mask_status", Outcome(outcome).status)
        return self.decisions.create(
            subject=subject,
            outcome=outcome,
            reason=reason,
            curator=by,
            analysis_id=self.analysis_id,
            mask_id=self.mask_id,
            revision=self.revision,
        )

    def _change_since(self, revision: int) -> str:
        last = self.decisions.filter(revision__gt=revision).last()
        change = f"{last.curator} chose to {last.outcome} this {last.subject}" if last else "This pair changed"
        return f"{change} after you opened it, so your decision was not saved. Look at it again."


class AnalysisQuerySet(AppendOnlyQuerySet["Analysis"]):
    contributor = "pair__bracket__scene__contributor"

    def public(self) -> Q:
        return Q(pair__status=Status.ACCEPTED, pair__analysis=F("pk"))


class Analysis(AppendOnly):
    """A pair's measurements. `measured` holds them all; those that lists filter by are columns too."""

    pair = models.ForeignKey(Pair, models.PROTECT, related_name="analyses")
    recipe = models.CharField(max_length=16, choices=RECIPES)
    method_version = models.PositiveIntegerField()
    decoder = models.TextField()
    verdict = models.CharField(max_length=16, choices=VERDICTS, db_index=True)
    gain = models.FloatField()
    alignment_loss = models.FloatField()
    kept = models.FloatField()
    ms_ssim = models.FloatField("MS-SSIM", null=True, blank=True)
    ms_ssim_developed = models.FloatField("MS-SSIM, developed", null=True, blank=True)
    measured = models.JSONField()
    displayed = models.JSONField(help_text="How the viewer codes and develops the frames.")

    objects = AnalysisQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "analyses"

    def __str__(self) -> str:
        return f"Analysis {self.pk}"

    @cached_property
    def figures(self) -> Figures:
        return FIGURES.validate_python(self.measured)

    @cached_property
    def display(self) -> Display:
        return DISPLAY.validate_python(self.displayed)

    @cached_property
    def pictures(self) -> dict[str, "Picture"]:
        return {picture.view: picture for picture in self.picture_set.all()}


class PictureQuerySet(AppendOnlyQuerySet["Picture"]):
    contributor = "analysis__pair__bracket__scene__contributor"

    def public(self) -> Q:
        return Q(analysis__pair__status=Status.ACCEPTED, analysis__pair__analysis=F("analysis"))


class Picture(AppendOnly):
    """A frame developed for display: sRGB, upright, and matched in brightness by the analysis's gain."""

    class View(models.TextChoices):
        CLEAN_THUMBNAIL = "clean_thumbnail"
        CLEAN_LARGE = "clean_large"
        CLEAN_CROP = "clean_crop"
        NOISY_THUMBNAIL = "noisy_thumbnail"
        NOISY_LARGE = "noisy_large"
        NOISY_CROP = "noisy_crop"

    analysis = models.ForeignKey(Analysis, models.PROTECT)
    view = models.CharField(max_length=16, choices=View)
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="+")
    media_type = models.CharField(max_length=32)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()

    objects = PictureQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["analysis", "view"], name="picture_once")]

    def __str__(self) -> str:
        return self.view

    @property
    def url(self) -> str:
        return reverse("api:analysis-picture", args=[self.analysis_id, self.view])


class MaskQuerySet(AppendOnlyQuerySet["MaskRevision"]):
    contributor = "pair__bracket__scene__contributor"

    def public(self) -> Q:
        return Q(pair__status=Status.ACCEPTED, pair__mask_status=Status.ACCEPTED, pair__mask=F("pk"))


class MaskRevision(AppendOnly):
    pair = models.ForeignKey(Pair, models.PROTECT, related_name="masks")
    number = models.PositiveIntegerField(help_text="Counts from 1 within the pair.")
    analysis = models.ForeignKey(Analysis, models.PROTECT, related_name="masks")
    kept = models.FloatField(help_text="Share of the overlap that the mask keeps.")
    blob = models.ForeignKey(
        Blob, models.PROTECT, related_name="+", help_text="A PNG of the noisy frame's size, unrotated; 255 keeps."
    )
    overlay = models.ForeignKey(
        Blob, models.PROTECT, related_name="+", help_text="A transparent PNG to lay over the large noisy picture."
    )

    objects = MaskQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["pair", "number"], name="mask_number_once")]

    def __str__(self) -> str:
        return f"Mask {self.number} of pair {self.pair_id}"

    @property
    def file_url(self) -> str:
        return reverse("api:mask-file", args=[self.pk])

    @property
    def overlay_url(self) -> str:
        return reverse("api:mask-overlay", args=[self.pk])


class DecisionQuerySet(AppendOnlyQuerySet["Decision"]):
    contributor = "pair__bracket__scene__contributor"


class Decision(AppendOnly):
    """One step of a pair's review, pinned to the analysis and mask that the curator saw. Never public."""

    pair = models.ForeignKey(Pair, models.PROTECT, related_name="decisions")
    subject = models.CharField(max_length=16, choices=Subject)
    outcome = models.CharField(max_length=16, choices=Outcome)
    reason = models.TextField(blank=True)
    curator = models.ForeignKey(User, models.PROTECT, related_name="decisions")
    analysis = models.ForeignKey(Analysis, models.PROTECT, related_name="decisions")
    mask = models.ForeignKey(MaskRevision, models.PROTECT, related_name="decisions")
    revision = models.PositiveIntegerField(help_text="The pair's revision once this was decided.")

    objects = DecisionQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.outcome} {self.subject} {self.pair_id}"
