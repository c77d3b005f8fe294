import pytest

from curation.models import Analysis, AppendOnlyError, Blob, Decision, MaskRevision, Pair, Picture


@pytest.fixture
def pair(make_pair, contributor):
    return make_pair(contributor)


@pytest.fixture
def decide(api, curator, pair):
    def post(outcome, user=curator, **fields):
        body = {"outcome": outcome, "revision": Pair.objects.get(pk=pair.pk).revision} | fields
        return api(user).post(f"/api/pairs/{pair.pk}/decide/", body)

    return post


def analyse_again(pair):
    blob = pair.mask.blob
    pair.record_analysis(
        pair.analysis.figures, display=pair.analysis.display, decoder="newer", pictures=[], mask=blob, overlay=blob
    )


def test_a_decision_pins_what_the_curator_saw(pair, decide, api, contributor):
    seen = (pair.analysis_id, pair.mask_id)
    assert decide("reject", reason="The tripod moved.").json()["status"] == "rejected"
    analyse_again(pair)
    [decision] = api(contributor).get("/api/decisions/").json()["results"]
    assert (decision["analysis"], decision["mask"]) == seen != (pair.analysis_id, pair.mask_id)
    assert (decision["curator"], decision["reason"]) == ("curator", "The tripod moved.")


def test_the_second_of_two_curators_is_told_what_changed(pair, decide):
    assert decide("reject", revision=pair.revision).status_code == 200
    late = decide("accept", revision=pair.revision)
    assert late.status_code == 409
    assert late.json()["detail"].startswith("curator chose to reject this pair after you opened it")
    assert (Pair.objects.get().status, Decision.objects.count()) == ("rejected", 1)


def test_a_decision_on_an_earlier_analysis_is_refused(pair, decide):
    seen = pair.revision
    analyse_again(pair)
    assert decide("accept", revision=seen).status_code == 409
    assert not Decision.objects.exists()


def test_a_pair_cannot_be_decided_before_its_analysis(pair, decide):
    Pair.objects.update(analysis=None, mask=None)
    assert decide("accept").json() == {"detail": "This pair has not been analysed yet."}
    assert Pair.objects.get().revision == pair.revision


def test_contributors_cannot_accept_their_own_work(decide, contributor):
    assert decide("accept", user=contributor).status_code == 403
    assert Pair.objects.get().status == "pending"


def test_undoing_adds_to_the_history(decide):
    assert decide("accept").json()["mask_status"] == "accepted"
    assert decide("reopen").json()["status"] == "pending"
    history = list(Decision.objects.values_list("subject", "outcome"))
    assert history == [("mask", "accept"), ("pair", "accept"), ("pair", "reopen")]


def test_a_rejected_mask_stays_hidden_when_its_pair_is_accepted(pair, decide, api):
    decide("reject", subject="mask")
    assert decide("accept").json()["mask_status"] == "rejected"
    assert api().get(f"/api/pairs/{pair.pk}/").json()["mask"] is None
    assert api().get(pair.mask.file_url).status_code == api().get(pair.mask.overlay_url).status_code == 404


def test_visitors_see_only_the_analysis_that_was_accepted(pair, decide, api):
    earlier = pair.analysis
    analyse_again(pair)
    decide("accept")
    assert [row["id"] for row in api().get("/api/analyses/").json()["results"]] == [pair.analysis_id]
    assert [row["id"] for row in api().get("/api/masks/").json()["results"]] == [pair.mask_id]
    assert api().get(earlier.pictures["noisy_large"].url).status_code == 404


@pytest.mark.parametrize("model", [Analysis, Blob, Decision, MaskRevision, Picture])
def test_evidence_cannot_be_altered(decide, model):
    decide("accept")
    row = model.objects.first()
    for change in [row.save, row.delete, model.objects.all().delete, lambda: model.objects.update(created_at=None)]:
        with pytest.raises(AppendOnlyError):
            change()
