import pytest

from curation.models import User


@pytest.fixture
def pair(client, make_pair, contributor, curator):
    client.force_login(curator)
    return make_pair(contributor)


def decide(client, pair, outcome, revision, reason=""):
    response = client.post(f"/pairs/{pair.pk}/", {"outcome": outcome, "revision": revision, "reason": reason})
    pair.refresh_from_db()
    return response


def test_each_decision_joins_the_history(client, pair):
    for outcome, status in [("accept", "accepted"), ("reopen", "pending"), ("reject", "rejected")]:
        decide(client, pair, outcome, pair.revision, f"Reason to {outcome}")
        assert pair.status == status

    page = client.get(f"/pairs/{pair.pk}/").text
    assert page.index("Reason to reject") < page.index("Reason to reopen") < page.index("Reason to accept")


def test_a_rejection_needs_a_reason(client, pair):
    response = decide(client, pair, "reject", pair.revision, "  ")

    assert (response.status_code, pair.status) == (400, "pending")
    assert "Say why" in response.text


def test_a_stale_decision_is_refused_and_its_reason_kept(client, pair):
    seen = pair.revision
    pair.accept(by=User.objects.create_user("second-curator", is_curator=True), revision=seen)

    response = decide(client, pair, "reject", seen, "The leaves moved")

    assert (response.status_code, pair.status) == (409, "accepted")
    assert "second-curator chose to accept" in response.text
    assert "The leaves moved</textarea>" in response.text
    decide(client, pair, "reject", response.context["revision"], "The leaves moved")
    assert pair.status == "rejected"


def test_correcting_the_form_does_not_hide_a_change_made_meanwhile(client, pair, curator):
    seen = pair.revision
    pair.accept(by=curator, revision=seen)

    returned = decide(client, pair, "reject", seen)

    assert decide(client, pair, "reject", returned.context["revision"], "Soft").status_code == 409


def test_review_lists_what_is_analysed_and_undecided(client, pair, make_pair, contributor):
    make_pair(contributor, "accepted")
    make_pair(contributor, "rejected")
    later, unanalysed = make_pair(contributor), make_pair(contributor)
    unanalysed.analysis = unanalysed.mask = None
    unanalysed.save()

    assert list(client.get("/review/").context["page"]) == [pair, later]
    assert client.get(f"/pairs/{pair.pk}/").context["next_to_review"] == later.pk
    assert client.get(f"/pairs/{later.pk}/").context["next_to_review"] == pair.pk
    assert "Waiting for a worker" in client.get(f"/pairs/{unanalysed.pk}/").text
