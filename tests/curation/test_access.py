"""Walks every route of the API as each kind of user. A new route fails here until its rights are stated."""

import re
from dataclasses import dataclass
from io import BytesIO

import pytest
from django.urls import reverse
from drf_spectacular.generators import SchemaGenerator
from PIL import ExifTags, Image

from curation import urls
from curation.models import Job, Outcome, Pair
from tests.curation.frames import jpeg

PUBLIC = ["camera", "scene", "bracket", "capture", "pair", "analysis", "mask"]
PRIVATE = ["decision", "job"]
PUBLIC_READS = [f"{name}-detail" for name in PUBLIC] + ["analysis-picture", "mask-file", "mask-overlay"]
PUBLIC_READS += ["preview-detail", "preview-layer", "preview-tile", "preview-scores"]
OPEN_WRITES = ["preview-retry"]  # for whoever may read
PRIVATE_READS = [f"{name}-detail" for name in PRIVATE] + ["capture-file", "bracket-progress"]
WRITES = ["bracket-uploads", "bracket-submit", "pair-decide", "job-retry"]
LISTS = [f"{name}-list" for name in PUBLIC + PRIVATE]
NO_DATA = ["api-root", "schema", "docs", "token"]
PATH_ENDS = {"analysis-picture": ["noisy_large"], "preview-tile": ["bayer", 0, 0, 0]}
PATH_ENDS |= {f"preview-{name}": ["bayer"] for name in ["layer", "scores", "retry"]}
OUTSIDERS = {"visitor", "other contributor"}


@dataclass(frozen=True)
class Work:
    pair: Pair
    ids: dict

    @classmethod
    def of(cls, pair, curator):
        decision = pair.decisions.last() or pair.decide(Outcome.REOPEN, by=curator, revision=pair.revision)
        bracket = pair.bracket
        job = Job.objects.create(kind=Job.Kind.ANALYSE, bracket=bracket, pair=pair, state=Job.State.FAILED)
        rows = [bracket.camera, bracket.scene, bracket, pair.noisy, pair, pair.analysis, pair.mask, decision, job]
        return cls(pair, {name: row.pk for name, row in zip(PUBLIC + PRIVATE, rows, strict=True)})

    def url(self, route):
        pk = self.ids[route.split("-")[0].replace("preview", "pair")]
        return reverse(f"api:{route}", args=[pk, *PATH_ENDS.get(route, [])])


@pytest.fixture(params=["visitor", "other contributor", "owner", "curator"])
def role(request):
    return request.param


@pytest.fixture
def client(api, role, contributor, other_contributor, curator):
    return api({"other contributor": other_contributor, "owner": contributor, "curator": curator}.get(role))


@pytest.fixture
def make_work(make_pair, contributor, curator):
    return lambda status, **options: Work.of(make_pair(contributor, status, **options), curator)


def readable(client, work):
    """The routes that show this work. The rest must deny that it exists."""
    codes = {route: client.get(work.url(route)).status_code for route in PUBLIC_READS + PRIVATE_READS}
    assert set(codes.values()) <= {200, 202, 404}
    found = {route for route, code in codes.items() if code != 404}
    assert client.post(work.url("preview-retry")).status_code == (204 if "preview-detail" in found else 404)
    for name, pk in work.ids.items():
        page = client.get(reverse(f"api:{name}-list")).json()
        assert page["count"] == len(page["results"])
        assert (pk in [row["id"] for row in page["results"]]) == (f"{name}-detail" in found)
    return found


def test_every_route_is_walked():
    routes = {pattern.name for pattern in urls.urlpatterns}
    assert routes == {*PUBLIC_READS, *PRIVATE_READS, *WRITES, *OPEN_WRITES, *LISTS, *NO_DATA}


@pytest.mark.parametrize("status", ["pending", "accepted", "rejected"])
def test_outsiders_read_only_the_public_side_of_accepted_work(client, role, make_work, status):
    public = PUBLIC_READS if status == "accepted" else []
    assert readable(client, make_work(status)) == set(public if role in OUTSIDERS else PUBLIC_READS + PRIVATE_READS)


@pytest.mark.parametrize("outcome", [Outcome.REOPEN, Outcome.REJECT])
def test_taking_back_an_acceptance_hides_everything_again(api, make_work, curator, outcome):
    work, visitor = make_work("accepted"), api()
    picture = visitor.get(work.url("analysis-picture"))
    assert picture["Cache-Control"] == "private, no-cache"
    cached = {"If-None-Match": picture["ETag"]}
    assert visitor.get(work.url("analysis-picture"), headers=cached).status_code == 304

    work.pair.decide(outcome, by=curator, revision=work.pair.revision)
    assert readable(visitor, work) == set()
    assert visitor.get(work.url("analysis-picture"), headers=cached).status_code == 404


def test_an_accepted_pair_does_not_expose_its_neighbour(api, make_work):
    accepted = make_work("accepted", iso=800)
    hidden = make_work("pending", iso=51200, clean=accepted.pair.clean)
    assert readable(api(), hidden) == {"camera-detail", "scene-detail", "bracket-detail"}
    scene = api().get(accepted.url("scene-detail")).json()
    assert [scene[key] for key in ["pair_count", "pending_count", "iso_min", "iso_max"]] == [1, 0, 800, 800]


@pytest.mark.parametrize("role", sorted(OUTSIDERS))
def test_hidden_work_changes_no_list_count_or_filter(client, make_work, make_pair, contributor):
    """An outsider gets the same bytes before and after hidden work is added, for any query."""
    accepted = make_work("accepted", iso=800)
    upcoming = {accepted.ids[name] + 1 for name in ["camera", "scene", "bracket", "pair"]}
    values = {"integer": upcoming, "number": [0.5, 30000], "boolean": ["true", "false"], "string": ["Hidden", 30000]}
    queries = [
        f"{path}?{parameter['name']}={value}"
        for path, methods in SchemaGenerator().get_schema(public=True)["paths"].items()
        if re.fullmatch(r"/api/\w+/", path)
        for parameter in methods["get"]["parameters"]
        for schema in [parameter["schema"].get("items", parameter["schema"])]
        for value in schema.get("enum") or values[schema["type"]]
    ]
    assert len(queries) > 100
    before = {query: client.get(query).content for query in queries}

    make_work("pending", name="Hidden", camera="Hidden", iso=51200)
    make_work("rejected", iso=51200, clean=accepted.pair.clean)
    make_pair(contributor, camera="Second").bracket.scene.brackets.update(scene=accepted.pair.bracket.scene)
    assert {query: client.get(query).content for query in queries} == before


def test_only_the_owner_and_curators_write(client, role, make_work):
    work = make_work("accepted")
    codes = [
        client.post(work.url("bracket-uploads") + "?name=a", b"a", content_type="image/png").status_code,
        client.post(work.url("bracket-submit")).status_code,
        client.post(work.url("pair-decide"), {"outcome": "reject", "revision": work.pair.revision}).status_code,
        client.post(work.url("job-retry")).status_code,
        client.post("/api/brackets/", {"scene": work.ids["scene"]}).status_code,
    ]
    expected = {
        "visitor": [403, 403, 403, 403, 403],
        "other contributor": [404, 404, 403, 404, 400],
        "owner": [201, 202, 403, 200, 201],
        "curator": [201, 202, 200, 200, 201],
    }
    assert codes == expected[role]


def test_a_visitors_writes_are_refused_before_they_are_parsed(api, make_work):
    work = make_work("accepted")
    paths = [work.url(route) for route in PUBLIC_READS + PRIVATE_READS + WRITES]
    paths += [reverse(f"api:{route}") for route in [*LISTS, "api-root", "schema", "docs"]]
    for path in paths:
        for method in ["POST", "PUT", "PATCH", "DELETE"]:
            assert api().generic(method, path, "{not json", "application/json").status_code == 403, (method, path)


def test_a_visitor_gets_nothing_of_the_private_exif(sender, api, curator):
    private = {"Artist": "PRIVATE owner", "BodySerialNumber": "PRIVATE serial", "ImageDescription": "PRIVATE place"}
    private["GPSInfo"] = {ExifTags.GPS.GPSMapDatum: "PRIVATE position"}
    sender.finish({"clean.jpg": jpeg(0, **private), "noisy.jpg": jpeg(5, **private)})
    pair = Pair.objects.get()
    assert sender.client.get(pair.noisy.file_url).getvalue().count(b"PRIVATE") == 4
    pair.accept(by=curator, revision=pair.revision)

    visitor = api()
    assert visitor.get(pair.noisy.file_url).status_code == 404
    for route in LISTS:
        assert b"PRIVATE" not in visitor.get(reverse(f"api:{route}")).content
    for picture in pair.analysis.pictures.values():
        content = visitor.get(picture.url).getvalue()
        assert b"PRIVATE" not in content
        assert not Image.open(BytesIO(content)).getexif()
