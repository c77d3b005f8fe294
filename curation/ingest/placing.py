"""Turns a submitted bracket's files into captures and pairs. Each submission sorts all of its files again."""

from curation.ingest.pairing import pair_up
from curation.ingest.sorting import Sorted, sort
from curation.jobs.leases import Lease
from curation.models import Bracket, Camera, Role, Sensor, Upload

NO_PAIR = "A pair needs a clean and a noisy frame from one camera, at one size."


def place_uploads(lease: Lease) -> None:
    bracket = lease.job.bracket
    assert bracket
    with lease.commit():  # nothing here decodes, so it all fits in the transaction
        bracket.lock()
        submitted = bracket.uploads.filter(created_at__lte=bracket.submitted_at)
        placed = list(submitted.filter(state=Upload.State.USED))
        # More files can change the majority, so those left out before get another hearing.
        new = list(submitted.filter(state__in=[Upload.State.READABLE, Upload.State.LEFT_OUT]))
        roles = sort(new, placed)

        for upload, cause in roles.left_out.items():
            upload.state, upload.role, upload.cause = Upload.State.LEFT_OUT, "", cause
        if roles.clean and roles.noisy:
            for upload in roles.clean + roles.noisy:
                role = Role.CLEAN if upload in roles.clean else Role.NOISY
                upload.state, upload.role, upload.cause = Upload.State.USED, role, ""
            bracket.problem = ""
            _describe(bracket, roles.clean + roles.noisy)
            pair_up(bracket, roles.clean, roles.noisy)
        else:
            for upload in set(roles.clean) - set(placed):
                upload.state, upload.cause = Upload.State.READABLE, ""
            bracket.problem = f"{NO_PAIR} {_what_is_missing(roles)}"
        Upload.objects.bulk_update(placed + new, ["state", "role", "cause"])
        bracket.save()


def _what_is_missing(roles: Sorted) -> str:
    if len(roles.clean) > 1:
        return "Every frame was marked clean. Mark only the clean ones, or add noisy frames, and submit again."
    usable = f"Only {roles.clean[0].name} can be used." if roles.clean else "None of the files can be used."
    return f"{usable} Add the missing frames, and submit again."


def _describe(bracket: Bracket, frames: list[Upload]) -> None:
    info = next((frame.info for frame in frames if frame.info.camera), frames[0].info)
    bracket.kind = info.kind
    if info.camera and not bracket.camera:
        bracket.camera, _ = Camera.objects.get_or_create(name=info.camera[:200])
        if info.cfa:
            sensor = Sensor.X_TRANS if info.cfa == "X-Trans" else Sensor.BAYER
            Camera.objects.filter(pk=bracket.camera.pk, sensor="").update(sensor=sensor)
