"""docker-compose.yml, and its own commands and health checks as plain processes on real PostgreSQL and Redis."""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest
import redis
import requests
import yaml

from tests.curation.frames import raw
from tests.remote import Remote
from tests.servers import DecoderGate, free_port, kill_tree, redis_server, running, site_environment, wait_for

COMPOSE_FILE = Path(__file__).parents[2] / "docker-compose.yml"
SERVICES = yaml.safe_load(COMPOSE_FILE.read_text())["services"]


def test_every_service_is_checked_and_only_the_site_is_published():
    assert SERVICES.keys() == {"web", "worker", "inference-worker", "gpu-worker", "sweeper", "postgres", "redis"}
    assert all(service["healthcheck"]["test"] for service in SERVICES.values())
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["web"]
    assert [name for name, service in SERVICES.items() if "profiles" in service] == ["gpu-worker"]
    assert SERVICES["postgres"]["environment"]["POSTGRES_PASSWORD"].startswith("${POSTGRES_PASSWORD:?")


def test_compose_accepts_the_file_only_with_a_password():
    program = shutil.which("docker-compose") or pytest.skip("docker-compose is not installed")
    command = [program, "--file", COMPOSE_FILE, "--env-file", os.devnull, "--profile", "gpu", "config"]
    refused = subprocess.run(command, env={}, capture_output=True, text=True)
    assert refused.returncode
    assert "POSTGRES_PASSWORD" in refused.stderr
    services = yaml.safe_load(subprocess.check_output(command, env={"POSTGRES_PASSWORD": "p@ss/word"}))["services"]
    assert services["gpu-worker"]["environment"]["PGPASSWORD"] == "p@ss/word"


class Containers(ExitStack):
    """Runs what the file says, with the addresses and paths that containers would have swapped for this test's."""

    def __init__(self, folder, **addresses):
        super().__init__()
        self.folder, self.port, self.addresses = folder, free_port(), addresses
        self.url = f"http://127.0.0.1:{self.port}"
        self.gate = DecoderGate(folder)

    def start(self, name):
        assert not self.is_healthy(name)
        declared = {
            variable: re.sub(r"\$\{\w+:[-?](.*)\}", r"\1", value)
            for variable, value in SERVICES[name]["environment"].items()
        }
        assert self.addresses.keys() < declared.keys()
        own = self.addresses | self.gate.environment | {"RAWNIND_URL": self.url, "RAWNIND_LEASE_SECONDS": "2"}
        environment = site_environment(self.folder / "data", **declared | own)
        command = self._local(name, SERVICES[name]["command"])
        process = self.enter_context(running(command, self.folder / f"{name}.log", env=environment))
        self.callback(kill_tree, process)  # quicker than waiting for each to stop
        return process

    def is_healthy(self, name):
        check = self._local(name, SERVICES[name]["healthcheck"]["test"][1:])
        return subprocess.run(check, capture_output=True, timeout=120).returncode == 0

    def heartbeat(self, name):
        return self.folder / f"{name}.heartbeat"

    def _local(self, name, command):
        swaps = {"8000": str(self.port), "0.0.0.0": "127.0.0.1", "/tmp/heartbeat": str(self.heartbeat(name))}
        pattern = "|".join(map(re.escape, swaps))
        arguments = [re.sub(pattern, lambda found: swaps[found[0]], word) for word in command[1:]]
        return [Path(sys.executable).with_name(command[0]), *arguments]


def test_the_services_survive_a_killed_worker_and_lost_connections(tmp_path, database_url):
    redis_port = free_port()
    with Containers(tmp_path, DATABASE_URL=database_url, REDIS_URL=f"redis://127.0.0.1:{redis_port}/0") as containers:
        with redis_server(tmp_path, redis_port) as redis_url:
            started = {name: containers.start(name) for name in ["web", "worker", "inference-worker", "sweeper"]}
            for name in started:
                wait_for(lambda name=name: containers.is_healthy(name), pause=0.5)
            link = re.search(r"http://\S+/owner/\S+", (tmp_path / "web.log").read_text())[0]
            user = Remote(containers.url, "owner", link)
            bracket = user.new_bracket()
            user.send(bracket, "clean.dng", raw(100))
            wait_for(lambda: user.get("jobs/1")["state"] == "running")
            kill_tree(started["worker"])
            containers.heartbeat("worker").unlink()
            containers.gate.open()
            containers.start("worker")
            wait_for(lambda: user.get("jobs/1")["state"] == "done")
            assert user.get("jobs/1")["attempts"] == 2
            # A worker that acknowledges through Redis can stall for good if Redis stops at that moment.
            with redis.from_url(redis_url) as broker:
                assert {"cmdstat_brpop", "cmdstat_hdel"} & broker.info("commandstats").keys() == {"cmdstat_brpop"}

        # Redis is down, and the database drops everyone. Each file is then sent twice at once.
        with psycopg.connect(database_url) as connection:
            others = "datname = current_database() AND pid <> pg_backend_pid()"
            connection.execute(f"SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE {others}")
        files = [(f"iso{iso}.dng", raw(iso)) for iso in (800, 6400)] * 2
        with ThreadPoolExecutor(4) as pool:
            assert len(set(pool.map(lambda file: user.send(bracket, *file)["id"], files))) == 2
        user.post(f"{bracket}/submit")

        with redis_server(tmp_path, redis_port):
            containers.heartbeat("worker").unlink()
            pairs = wait_for(lambda: user.finished(bracket))["pairs"]
            assert [(pair["noisy"]["iso"], pair["analysis"]["verdict"]) for pair in pairs] == [
                (800, "accept"),
                (6400, "accept"),
            ]
            wait_for(lambda: containers.is_healthy("worker"), pause=0.5)

            def accept(_):
                decision = {"outcome": "accept", "revision": pairs[0]["revision"]}
                url = f"{containers.url}/api/pairs/{pairs[0]['id']}/decide/"
                return requests.post(url, json=decision, headers=user.headers).status_code

            with ThreadPoolExecutor(6) as pool:
                assert sorted(pool.map(accept, range(6))) == [200] + [409] * 5
            assert requests.get(f"{containers.url}/api/scenes/").json()["results"][0]["pair_count"] == 1

            tile = f"{containers.url}/api/previews/{pairs[0]['id']}/layers/bayer/tiles/0/0/0/"
            with ThreadPoolExecutor(6) as pool:
                assert {answer.status_code for answer in pool.map(requests.get, [tile] * 6)} <= {200, 202}
            wait_for(lambda: len(requests.get(tile).content) == 256 * 384 * 6, pause=0.2)
    assert not list((tmp_path / "data").glob("*.sqlite3"))
