"""Turns a submitted bracket's files into captures and pairs."""

from curation.ingest.sorting import sort
from curation.jobs.leases import Lease
from curation.models import Bracket, Camera, Capture, Job, Role, Sensor, Upload

NO_PAIR = (
    "A pair needs a clean and a noisy frame from one camera, at one size. {} Add the missing frames, and submit again."
)


def place_uploads(lease: Lease) -> None:
    bracket = lease.job.bracket
    with lease.commit():  # nothing here decodes, so it all fits in the transaction
        bracket.lock()
        submitted = bracket.uploads.filter(created_at__lte=bracket.submitted_at)
        placed = list(submitted.filter(state=Upload.State.USED))
        # More files can change the majority, so those left out before get another hearing.
        new = list(submitted.filter(state__in=[Upload.State.READABLE, Upload.State.LEFT_OUT]))
        roles = sort(new, placed)
        usable = roles.clean + roles.noisy
        pairable = bool(placed or (roles.clean and roles.noisy))

        for upload in new:
            upload.cause = roles.left_out.get(upload, "")
            kept = Upload.State.USED if pairable else Upload.State.READABLE
            upload.state = Upload.State.LEFT_OUT if upload.cause else kept
        Upload.objects.bulk_update(new, ["state", "cause"])

        if pairable:
            bracket.problem = ""
            _describe(bracket, placed + usable)
            for upload in usable:
                role = Role.CLEAN if upload in roles.clean else Role.NOISY
                _add_capture(upload, role, is_primary=not placed and upload == roles.clean[0])
            _add_pairs(bracket)
        else:
            bracket.problem = NO_PAIR.format(_what_is_missing(usable))
        bracket.save()


def _what_is_missing(usable: list[Upload]) -> str:
    if len(usable) > 1:
        return "Every frame was marked clean."
    return f"Only {usable[0].name} can be used." if usable else "None of the files can be used."


def _describe(bracket: Bracket, frames: list[Upload]) -> None:
    info = next((frame.info for frame in frames if frame.info.camera), frames[0].info)
    bracket.kind = info.kind
    if info.camera and not bracket.camera:
        bracket.camera, _ = Camera.objects.get_or_create(name=info.camera[:200])
        if info.cfa:
            sensor = Sensor.X_TRANS if info.cfa == "X-Trans" else Sensor.BAYER
            Camera.objects.filter(pk=bracket.camera.pk, sensor="").update(sensor=sensor)


def _add_capture(upload: Upload, role: Role, *, is_primary: bool) -> None:
    info = upload.info
    Capture.objects.create(
        bracket_id=upload.bracket_id,
        blob_id=upload.blob_id,
        name=upload.name,
        role=role,
        is_primary=is_primary,
        iso=info.iso,
        exposure_s=info.exposure_s,
        f_number=info.f_number,
        width=info.width,
        height=info.height,
        orientation=info.orientation,
        cfa=info.cfa or "",
    )


def _add_pairs(bracket: Bracket) -> None:
    """One clean frame's pairs are queued together, so that a worker prepares each clean frame once."""
    existing = set(bracket.pairs.values_list("clean", "noisy"))
    noisy_frames = list(bracket.captures.filter(role=Role.NOISY))
    for clean in bracket.captures.filter(role=Role.CLEAN).order_by("-is_primary", "pk"):
        # Verdicts on the primary frame's pairs are what every contributor is waiting for.
        priority = Job.Priority.UPLOAD if clean.is_primary else Job.Priority.BULK
        for noisy in noisy_frames:
            if (clean.pk, noisy.pk) not in existing:
                pair = bracket.pairs.create(clean=clean, noisy=noisy)
                Job.objects.enqueue(Job.Kind.ANALYSE, bracket, pair=pair, priority=priority)
