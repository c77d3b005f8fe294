import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from curation.models import Job, Scene
from frontend.views.requests import PAGE_SIZE


def names(response):
    return [scene.name for scene in response.context["page"]]


def test_the_gallery_filters_by_name_and_camera(client, make_pair, contributor):
    camera = make_pair(contributor, "accepted", name="Red teapot", camera="One").bracket.camera_id
    make_pair(contributor, "accepted", name="Blue teapot", camera="Two")
    make_pair(contributor, "accepted", name="Shelf", camera="One")

    assert names(client.get("/?search=TEAPOT&camera=")) == ["Blue teapot", "Red teapot"]
    assert names(client.get(f"/?search=teapot&camera={camera}")) == ["Red teapot"]


@pytest.mark.parametrize("query", ["search=%25", "search=%00", "camera=x", f"camera={10**30}"])
def test_a_search_that_finds_nothing_says_so(client, make_pair, contributor, query):
    make_pair(contributor, "accepted")

    assert "No scene matches" in client.get(f"/?{query}").text


def test_paging_keeps_the_search(client, make_pair, contributor):
    make_pair(contributor, "accepted", name="Shelf")
    for number in range(PAGE_SIZE + 1):
        make_pair(contributor, "accepted", name=f"Teapot {number}")

    link = re.search(r'href="([^"]+)" rel="next"', client.get("/?search=teapot").text)[1]

    assert names(client.get("/" + link.replace("&amp;", "&"))) == ["Teapot 0"]


def test_previous_and_next_follow_the_iso(client, make_pair, contributor):
    high = make_pair(contributor, "accepted", iso=12800)
    low, middle = (make_pair(contributor, "accepted", iso=iso, clean=high.clean) for iso in [400, 3200])

    neighbours = [client.get(f"/pairs/{pair.pk}/").context for pair in [low, middle, high]]

    expected = [(None, middle.pk), (low.pk, high.pk), (middle.pk, None)]
    assert [(shown["previous"], shown["next"]) for shown in neighbours] == expected


@pytest.mark.parametrize("simulated", [False, True])
def test_simulated_work_is_labelled_wherever_it_shows(client, make_pair, contributor, simulated):
    pair = make_pair(contributor, "accepted")
    Scene.objects.update(simulated=simulated)

    for path in ["/", f"/scenes/{pair.bracket.scene_id}/", f"/pairs/{pair.pk}/"]:
        assert (">Simulated<" in client.get(path).text) == simulated


def test_no_page_needs_more_queries_for_more_data(client, make_pair, curator):
    first = make_pair(curator, "rejected")
    client.force_login(curator)
    paths = ["/", "/mine/", "/review/", "/jobs/", f"/pairs/{first.pk}/"]
    paths += [f"/scenes/{first.bracket.scene_id}/", f"/upload/{first.bracket_id}/"]

    def add_data(number):
        make_pair(curator, camera=f"Camera {number}")
        first.bracket.scene.brackets.create()
        first.reject(by=curator, revision=first.revision)
        pair = make_pair(curator, clean=first.clean, iso=200 * number)
        upload = first.bracket.uploads.create(blob=pair.noisy.blob, name=pair.noisy.name)
        first.bracket.jobs.create(kind=Job.Kind.ANALYSE, pair=pair, state=Job.State.FAILED)
        first.bracket.jobs.create(kind=Job.Kind.INSPECT, upload=upload, state=Job.State.FAILED)
        first.bracket.jobs.create(kind=Job.Kind.SORT, state=Job.State.FAILED)

    def queries(path):
        with CaptureQueriesContext(connection) as made:
            assert client.get(path).status_code == 200
        return len(made)

    add_data(1)
    few = {path: queries(path) for path in paths}
    for number in range(2, 6):
        add_data(number)

    assert {path: queries(path) for path in paths} == few


def test_a_crash_gets_the_sites_own_page(db, monkeypatch):
    monkeypatch.setattr("frontend.views.scenes.page_of", lambda *arguments: 1 / 0)

    response = Client(raise_request_exception=False).get("/")

    assert response.status_code == 500
    assert "Something went wrong" in response.text
    assert "ZeroDivisionError" not in response.text


def test_an_expired_form_says_that_nothing_was_saved(db):
    response = Client(enforce_csrf_checks=True).post("/accounts/login/")

    assert response.status_code == 403
    assert "Nothing was saved" in response.text
