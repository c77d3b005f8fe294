"""The site's settings on a scratch data folder, so that tests and mypy never touch real data."""

import atexit
import os
import shutil
import tempfile

for variable in [name for name in os.environ if name.startswith("RAWNIND_") or name in {"DATABASE_URL", "REDIS_URL"}]:
    del os.environ[variable]
os.environ["RAWNIND_DATA"] = tempfile.mkdtemp(prefix="rawnind-tests-")
atexit.register(shutil.rmtree, os.environ["RAWNIND_DATA"], ignore_errors=True)

if "TEST_DATABASE_URL" in os.environ:  # Django makes a database of its own on that server
    os.environ["DATABASE_URL"] = os.environ["TEST_DATABASE_URL"]

from rawnind_web.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # the real one is slow by design
JOB_LEASE_SECONDS = 3600  # a heartbeat's own connection cannot see into a test's transaction
