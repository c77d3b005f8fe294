"""Brings a bracket's captures and pairs in line with its files' roles. The caller holds the bracket's lock."""

from collections.abc import Sequence

from django.db.models import F

from curation.models import Bracket, Capture, Job, Role, Status, Upload


def pair_up(bracket: Bracket, clean: Sequence[Upload], noisy: Sequence[Upload]) -> None:
    """`clean` has the best frame first."""
    clean_frames = [_capture(upload, Role.CLEAN) for upload in clean]
    noisy_frames = sorted((_capture(upload, Role.NOISY) for upload in noisy), key=lambda frame: frame.iso or 0)
    if not any(frame.is_primary for frame in clean_frames):
        bracket.captures.update(is_primary=False)
        clean_frames[0].is_primary = True
        clean_frames[0].save(update_fields=["is_primary"])
    _supersede_all_but(bracket, clean_frames, noisy_frames)

    paired = set(bracket.pairs.current().values_list("clean", "noisy"))
    # One clean frame's pairs are queued together, so that a worker prepares each clean frame once.
    for clean_frame in sorted(clean_frames, key=lambda frame: not frame.is_primary):
        for noisy_frame in noisy_frames:
            if (clean_frame.pk, noisy_frame.pk) not in paired:
                _add_pair(bracket, clean_frame, noisy_frame)


def _capture(upload: Upload, role: Role) -> Capture:
    info = upload.info
    described = {
        "name": upload.name,
        "iso": info.iso,
        "exposure_s": info.exposure_s,
        "f_number": info.f_number,
        "width": info.width,
        "height": info.height,
        "orientation": info.orientation,
        "cfa": info.cfa or "",
    }
    return Capture.objects.update_or_create(
        {"superseded": False}, described, bracket_id=upload.bracket_id, blob_id=upload.blob_id, role=role
    )[0]


def _supersede_all_but(bracket: Bracket, clean: list[Capture], noisy: list[Capture]) -> None:
    """A frame changes role when a cleaner one arrives. What a curator accepted is not a contributor's to take back."""
    outdated = bracket.pairs.current().exclude(clean__in=clean, noisy__in=noisy).exclude(status=Status.ACCEPTED)
    bracket.jobs.filter(pair__in=outdated).exclude(state=Job.State.DONE).delete()
    outdated.update(superseded=True, revision=F("revision") + 1)
    in_use = {pk for pair in bracket.pairs.current().values_list("clean", "noisy") for pk in pair}
    bracket.captures.exclude(pk__in=in_use | {frame.pk for frame in clean + noisy}).update(superseded=True)


def _add_pair(bracket: Bracket, clean: Capture, noisy: Capture) -> None:
    pair, _ = bracket.pairs.update_or_create(clean=clean, noisy=noisy, defaults={"superseded": False})
    if pair.analysis_id is None:
        # Verdicts on the primary frame's pairs are what every contributor is waiting for.
        priority = Job.Priority.UPLOAD if clean.is_primary else Job.Priority.BULK
        Job.objects.enqueue(Job.Kind.ANALYSE, bracket, pair=pair, priority=priority)
