"""How far a bracket has come, for its contributor."""

from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

from curation.models import Bracket, Job, Pair, Upload

INSPECTION_SHARE = 0.2


class Phase(StrEnum):
    OPEN = "open"  # it has files that were not submitted, or none
    WORKING = "working"
    FINISHED = "finished"


@dataclass(frozen=True)
class Progress:
    bracket: Bracket
    jobs: list[Job]
    uploads: list[Upload]
    pairs: list[Pair]

    @classmethod
    def of(cls, bracket: Bracket) -> "Progress":
        # Jobs are read first, so that if they are finished, what is read next holds all their results.
        jobs = list(bracket.jobs.select_related("upload", "pair__noisy"))
        bracket.refresh_from_db()
        pairs = Pair.objects.current().filter(bracket=bracket).for_display().in_bracket_order()
        return cls(bracket, jobs, list(bracket.uploads.select_related("blob")), list(pairs))

    @property
    def state(self) -> Phase:
        submitted_at = self.bracket.submitted_at
        if not submitted_at or any(upload.created_at > submitted_at for upload in self.uploads):
            return Phase.OPEN
        sorting_began = any(job.kind == Job.Kind.SORT for job in self.jobs)
        return Phase.FINISHED if sorting_began and all(map(_is_over, self.jobs)) else Phase.WORKING

    @property
    def fraction(self) -> float:
        if self.state == Phase.FINISHED:
            return 1
        return INSPECTION_SHARE * self._done(Job.Kind.INSPECT) + (1 - INSPECTION_SHARE) * self._done(Job.Kind.ANALYSE)

    def _done(self, kind: Job.Kind) -> float:
        return fmean([1 if _is_over(job) else job.progress for job in self.jobs if job.kind == kind] or [0])


def _is_over(job: Job) -> bool:
    return job.state in {Job.State.DONE, Job.State.FAILED}
