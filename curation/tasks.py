"""The worker's side. Nothing imports this in a web process, which so loads neither LibRaw nor numba."""

from curation.analysis.analysing import analyse_pair
from curation.ingest.inspecting import inspect_upload
from curation.ingest.placing import place_uploads
from curation.jobs.runner import Handler
from curation.models import Job
from curation.previews.turns import take_turn

HANDLERS: dict[str, Handler] = {
    Job.Kind.INSPECT: inspect_upload,
    Job.Kind.SORT: place_uploads,
    Job.Kind.ANALYSE: analyse_pair,
    Job.Kind.PREVIEW: take_turn,
}
