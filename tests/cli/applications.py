"""Running tests/support/application.c, and setting up the drivers that it meets."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from conftest import SANITIZER_REPORT


def start(faults, *arguments, prefix=(), **variables):
    command = [*prefix, os.environ["KILN_APPLICATION"], *map(str, arguments or ["run", ""])]
    env = dict(os.environ, FAKE_FAULTS=faults, **variables)
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env)


def finish(process, status=0):
    try:
        output = process.communicate(timeout=600)[0]
    finally:
        process.kill()
    assert process.returncode == status, output
    assert not SANITIZER_REPORT.search(output), output
    return output


def application(faults, *arguments, status=0, **variables):
    return finish(start(faults, *arguments, **variables), status)


def read_until(process, words):
    while words not in (line := process.stdout.readline()):
        assert line, f"it ended without saying {words!r}"


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def age_the_verdicts(seconds=10**7):
    for path in Path("state").glob("*.verdict"):
        path.write_text(re.sub(r"time (\d+)", lambda found: f"time {int(found[1]) - seconds}", path.read_text()))


def offer(*cards, driver="fake"):
    """Installs a copy of the fake driver that offers these cards; see tests/fake_driver/cards.h."""
    library = Path(f"{driver}.so").resolve()
    if not library.exists():
        shutil.copy(os.environ["KILN_FAKE_DRIVER"], library)
        Path(f"vendors/{driver}.icd").write_text(f"{library}\n")
    Path(f"{library}.cards").write_text("".join(f"{card};\n" for card in cards))


def after(script):
    """Gives a prefix that runs a command after these lines of the shell."""
    return ["bash", "-ec", f'{script}; exec "$@"', "-"]


def with_own_mounts(script):
    """Gives such a prefix, with mounts that no other process sees."""
    alone = ["unshare", "--map-root-user", "--mount"]
    trial = [*alone, "mount", "-t", "tmpfs", "none", "."]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True, check=False).returncode != 0:
        pytest.skip("this machine gives no mount namespace")
    return alone + after(script)
