"""The upload page. Its script sends the files through the API, and asks for the page again to follow their progress."""

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from curation.ingest.progress import Phase, Progress
from curation.ingest.uploads import MAX_FILES
from curation.models import Bracket, Job, Scene
from frontend.forms import SceneForm
from frontend.views.requests import SignedInRequest
from imaging.limits import MAX_BYTES, MAX_PIXELS

LIMITS = {"files": MAX_FILES, "bytes": MAX_BYTES, "gigabytes": MAX_BYTES / 1e9, "megapixels": MAX_PIXELS / 1e6}


@require_safe
@login_required
def new_scene(request: SignedInRequest) -> HttpResponse:
    latest = request.user.scenes.values("author", "licence").first()
    return _page(request, form=SceneForm(initial={"author": request.user.username, **(latest or {})}))


@require_safe
@login_required
def new_bracket(request: SignedInRequest, pk: int) -> HttpResponse:
    return _page(request, scene=get_object_or_404(Scene.objects.managed_by(request.user), pk=pk))


@require_safe
@login_required
def bracket(request: SignedInRequest, pk: int) -> HttpResponse:
    progress = Progress.of(get_object_or_404(Bracket.objects.managed_by(request.user), pk=pk))
    unfinished = [job for job in progress.jobs if job.state in {Job.State.QUEUED, Job.State.RUNNING}]
    latest_job = {job.pair_id: job for job in progress.jobs}
    return _page(
        request,
        scene=progress.bracket.scene,
        progress=progress,
        is_working=bool(unfinished) or progress.state == Phase.WORKING,
        running=next((job for job in unfinished if job.state == Job.State.RUNNING), None),
        failed=[job for job in progress.jobs if job.state == Job.State.FAILED],
        pairs=[(pair, latest_job.get(pair.pk)) for pair in progress.pairs],
        analysed_count=sum(pair.analysis is not None for pair in progress.pairs),
        refused=[upload for upload in progress.uploads if upload.cause],
    )


def _page(request: SignedInRequest, **context: object) -> HttpResponse:
    return render(request, "frontend/upload.html", {"limits": LIMITS, **context})
