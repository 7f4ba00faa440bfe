"""kiln tune, and how its choices travel."""

import json
import os
import re
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def empty_store(kiln, tmp_path, monkeypatch):
    monkeypatch.setenv("KILN_STATE_DIR", str(tmp_path / "state"))


@pytest.mark.skipif(bool(os.environ.get("KILN_TEST_SMALL")), reason="its problems are large")
def test_every_problem_gets_a_choice(kiln):
    done = kiln("tune", "--json", "--relaxed", "--seconds", 1e6, KILN_HELPER="off", KILN_CACHE_DIR="off")
    problems = json.loads(done.stdout)
    assert [problem["name"] for problem in problems] == ["matmul"] * 4 + ["svm"] + ["conv2d"] * 7
    assert len(list(Path("state").glob("*.choice"))) == len(problems)
    assert done.stderr == ""
    for problem in problems:
        rows = {row["algo"]: row for row in problem["findings"]}
        assert [row["status"] for row in rows.values() if row["chosen"]] == ["ok"]
        assert [row["status"] for row in rows.values() if row["default"]] == ["ok"]
        assert "clblast" in rows
        assert all(re.match("ok|does not apply|unavailable", row["status"]) for row in rows.values()), rows


@pytest.mark.driver
def test_with_little_time_it_says_what_is_left_and_a_bundle_takes_the_rest(kiln):
    done = kiln("tune", "--seconds", 1e-9, "-o", "kept.json")
    assert [problem["name"] for problem in json.loads(Path("kept.json").read_text())] == ["matmul"]
    assert done.stdout.startswith("matmul large\n")
    assert "ok, chosen (the default)" in done.stdout
    assert "11 of the problems left" in done.stderr

    Path("k.cl").write_text("kernel void k(global int *x) { *x = 1; }")
    kiln("compile", "k.cl", "-o", "with.kiln")
    kiln("compile", "k.cl", "--no-choices", "-o", "without.kiln")
    assert "choice" not in kiln("bundle", "list", "without.kiln").stdout
    kiln("bundle", "merge", "with.kiln", "without.kiln", "with.kiln", "-o", "both.kiln")
    items = json.loads(kiln("bundle", "list", "both.kiln", "--json").stdout)
    assert [(item["name"], item["options"]) for item in items if item["kind"] == "choice"] == [("matmul", "large")]


def test_no_time_is_bad_usage(refused):
    refused("must be positive", "tune", "--seconds", 0, status=2, KILN_DEVICE="none")
