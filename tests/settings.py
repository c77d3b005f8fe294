"""The site's settings on a scratch data folder, so that tests and mypy never touch real data."""

import atexit
import os
import shutil
import tempfile

for variable in [name for name in os.environ if name.startswith("RAWNIND_") or name in {"DATABASE_URL", "REDIS_URL"}]:
    del os.environ[variable]
os.environ["RAWNIND_DATA"] = tempfile.mkdtemp(prefix="rawnind-tests-")
atexit.register(shutil.rmtree, os.environ["RAWNIND_DATA"], ignore_errors=True)

from rawnind_web.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # the real one is slow by design
