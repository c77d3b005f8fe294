from urllib.parse import urlencode

import pytest
from rest_framework.test import APIClient

from curation.analysis.workbench import workbench
from curation.jobs.runner import run_next
from curation.models import Job
from curation.tasks import HANDLERS


@pytest.fixture
def api(db):
    """A client that is signed in as that user, or a visitor's."""

    def client_of(user=None):
        client = APIClient()
        client.default_format = "json"
        if user:
            client.force_login(user)
        return client

    return client_of


class Sender:
    """A contributor's side of one bracket, with a worker in this process."""

    def __init__(self, client):
        self.client = client
        scene = client.post("/api/scenes/", {"name": "Still life", "author": "Me", "licence": "CC0-1.0"}).json()
        self.id = client.post("/api/brackets/", {"scene": scene["id"]}).json()["id"]
        self.url = f"/api/brackets/{self.id}/"
        self.upload_ids = {}

    def send(self, name, content, content_type="application/octet-stream", **meta):
        url = f"{self.url}uploads/?{urlencode({'name': name})}"
        answer = self.client.generic("POST", url, content, content_type, **{"CONTENT_LENGTH": str(len(content))} | meta)
        self.upload_ids[name] = answer.json().get("id")
        return answer

    def submit(self, files=None, clean=()):
        for name, content in (files or {}).items():
            assert self.send(name, content).status_code in {200, 201}
        answer = self.client.post(f"{self.url}submit/", {"clean": [self.upload_ids[name] for name in clean]})
        assert answer.status_code == 202

    def finish(self, files=None, clean=()):
        self.submit(files, clean)
        return self.work()

    def work(self):
        while run_next(Job.Queue.ANALYSIS, HANDLERS):
            pass
        return self.progress()

    def progress(self):
        return self.client.get(f"{self.url}progress/").json()

    def pairs(self):
        return {(pair["clean"]["name"], pair["noisy"]["name"]) for pair in self.progress()["pairs"]}

    def messages(self):
        return {upload["name"]: upload["message"] for upload in self.progress()["uploads"] if upload["message"]}


@pytest.fixture
def new_sender(api, contributor):
    workbench.clear()
    return lambda user=contributor: Sender(api(user))


@pytest.fixture
def sender(new_sender):
    return new_sender()
