"""Who sees which page, and what is on it."""

import pytest

from curation.models import Job, Outcome, Subject


@pytest.fixture
def sign_in(client, request):
    def sign_in(role):
        if role != "visitor":
            client.force_login(request.getfixturevalue(role))

    return sign_in


@pytest.mark.parametrize("status", ["pending", "accepted", "rejected"])
@pytest.mark.parametrize("role", ["visitor", "other_contributor", "contributor", "curator"])
def test_only_accepted_work_is_public(client, sign_in, make_pair, contributor, role, status):
    pair = make_pair(contributor, status, name="Teapot", camera="Rare camera")
    sign_in(role)
    visible = status == "accepted" or role in {"contributor", "curator"}

    gallery = client.get("/").text
    assert ("Teapot" in gallery) == ("Rare camera" in gallery) == visible
    for path in [f"/scenes/{pair.bracket.scene_id}/", f"/pairs/{pair.pk}/"]:
        response = client.get(path)
        assert response.status_code == (200 if visible else 404)
        assert ("Teapot" in response.text) == visible


def test_a_public_scene_shows_nothing_of_its_other_pairs(client, make_pair, contributor):
    accepted = make_pair(contributor, "accepted", iso=800)
    hidden = make_pair(contributor, "rejected", iso=51200, clean=accepted.clean)

    for path in ["/", f"/scenes/{accepted.bracket.scene_id}/", f"/pairs/{accepted.pk}/"]:
        page = client.get(path).text
        assert "ISO 800" in page
        assert "51200" not in page
        assert f"/pairs/{hidden.pk}/" not in page


@pytest.mark.parametrize("role", ["visitor", "other_contributor", "contributor", "curator"])
def test_history_originals_and_a_rejected_mask_are_private(client, sign_in, make_pair, contributor, curator, role):
    pair = make_pair(contributor, "accepted")
    pair.decide(Outcome.REJECT, subject=Subject.MASK, by=curator, revision=pair.revision, reason="It misses the moth.")
    sign_in(role)

    page = client.get(f"/pairs/{pair.pk}/").text

    for private in ["It misses the moth.", pair.noisy.file_url, pair.mask.file_url, pair.mask.overlay_url]:
        assert (private in page) == (role in {"contributor", "curator"})
    assert ('name="outcome"' in page) == (role == "curator")


@pytest.mark.parametrize("path", ["/upload/", "/mine/", "/jobs/", "/review/", "/account/"])
def test_a_visitor_is_asked_to_sign_in(client, db, path):
    assert client.get(path).url == f"/accounts/login/?next={path}"


def test_a_contributor_cannot_review(client, contributor):
    client.force_login(contributor)

    response = client.get("/review/")

    assert response.status_code == 403
    assert "Only curators" in response.text


@pytest.mark.parametrize("role", ["visitor", "other_contributor", "contributor"])
def test_only_a_curator_decides(client, sign_in, make_pair, contributor, role):
    pair = make_pair(contributor, "accepted")
    sign_in(role)

    response = client.post(f"/pairs/{pair.pk}/", {"outcome": "reopen", "revision": pair.revision})

    pair.refresh_from_db()
    assert (response.status_code, pair.status) == (403, "accepted")


@pytest.mark.parametrize("role", ["other_contributor", "contributor", "curator"])
def test_uploads_and_jobs_stay_private_when_the_scene_is_public(client, sign_in, make_pair, contributor, role):
    pair = make_pair(contributor, "accepted", name="Teapot")
    job = pair.bracket.jobs.create(kind=Job.Kind.SORT, state=Job.State.FAILED, error="The disk was full")
    sign_in(role)
    allowed = role != "other_contributor"

    for path in [f"/upload/{pair.bracket_id}/", f"/scenes/{pair.bracket.scene_id}/upload/"]:
        assert client.get(path).status_code == (200 if allowed else 404)
    assert ("The disk was full" in client.get("/jobs/").text) == allowed
    assert ("Teapot" in client.get("/mine/").text) == (role == "contributor")
    client.post(f"/jobs/{job.pk}/retry/")
    job.refresh_from_db()
    assert job.state == (Job.State.QUEUED if allowed else Job.State.FAILED)
