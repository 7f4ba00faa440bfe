"""What a recorder writes, read by other code than Kiln's; kiln log; and kiln svm train --log-dir."""

import json
import re
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import run_part
from stats_formats import crc32c, read_events, read_log

ALL = (1 << 22) - 1
ROLES = ["parameters", "gradients", "updates", "activations"]
SUMMARIES = {"mean": np.mean, "stdev": lambda x: np.std(x, ddof=1), "mean_magnitude": lambda x: np.abs(x).mean()}
LOG = Path("run/stats.kilnlog")


def values_of(role):
    """Gives the values that tests/support/recording.c makes."""
    return (np.arange(100.0) ** 2 - 1000) / 32**role


@pytest.fixture
def record(kiln):
    return lambda *masks, run="first", name="dense": run_part("KILN_RECORDING", "run", run, name, *masks)


@pytest.fixture
def shown(kiln):
    return lambda *options: json.loads(kiln("log", "show", "run", "--json", *options).stdout)


def fields_in(message):
    """Works out the mask from the groups alone, and checks each value on the way."""
    mask = (message["score"] == 0.1) | bool(message["memoryUse"]) << 1 | bool(message["performance"]) << 2
    mask |= bool(message["gcStats"]) << 3 | bool(message["dataSetMetaDataBytes"]) << 21
    for tensor in message["perParameterStats"]:
        mask |= (tensor["learningRate"] == 0.25) << 20
        for summary in tensor["summaryStat"]:
            role, kind = summary["statType"], summary["summaryType"]
            assert summary["value"] == pytest.approx(list(SUMMARIES.values())[kind](values_of(role)), rel=1e-5)
            mask |= 1 << (8 + 4 * kind + role)
        for histogram in tensor["histograms"]:
            counts, edges = np.histogram(values_of(histogram["statType"]), 7)
            assert (histogram["minValue"], histogram["maxValue"], histogram["nBins"]) == (edges[0], edges[-1], 7)
            assert [each["binCount"] for each in histogram["histogramCounts"]] == list(counts)
            mask |= 1 << (4 + histogram["statType"])
    return mask


def test_the_checksum_of_these_tests_is_crc32c():
    assert crc32c(b"123456789") == 0xE3069283


def test_each_bit_alone_and_together_is_written_as_the_schema_has_it_and_read_back(record, shown):
    masks = [0, ALL, *(1 << bit for bit in range(22)), *(ALL ^ 1 << bit for bit in range(22))]
    masks += np.random.default_rng(1).integers(ALL, size=20).tolist()
    record(*masks)
    messages = read_log(LOG)
    assert [message["fieldsPresent"] for message in messages] == masks
    assert [fields_in(message) for message in messages] == masks
    assert [message["iterationCount"] for message in messages] == list(range(len(masks)))
    assert [each["fields"] for each in shown()] == masks


def test_a_whole_record_has_the_same_values_in_the_log_and_in_json(record, shown):
    record(0, ALL)
    message, printed = read_log(LOG)[1], shown()[1]
    assert message["time"] == printed["time_ms"] == pytest.approx(1000 * time.time(), abs=600_000)
    texts = [message[key] for key in ["sessionID", "typeID", "workerID", "dataSetMetaDataClassName"]]
    assert texts == ["first", "StatsListener", "worker", "rows"]
    assert (message["paramNames"], message["layerNames"]) == ([{"paramName": "dense"}], [{"layerName": "dense"}])
    assert [[byte["bytes"] for byte in item["metaDataBytes"]] for item in message["dataSetMetaDataBytes"]] == [
        [0, -1],
        [],
    ]
    assert (printed["metadata"], printed["metadata_type"]) == (["00ff", ""], "rows")
    assert message["scalars"] == printed["scalars"] == [{"name": "dense", "value": 1.5}]
    assert [each["memoryType"] for each in message["memoryUse"]] == [4, 5]
    assert [each["memoryBytes"] for each in message["memoryUse"]] == [each["bytes"] for each in printed["memory"]]
    assert 1600 <= printed["memory"][0]["bytes"] < printed["memory"][1]["bytes"]
    assert list(message["performance"][0].values()) == list(printed["performance"].values())
    assert (printed["performance"]["examples"], printed["performance"]["minibatches"]) == (64, 2)
    parameter, layer = printed["tensors"]
    assert (parameter["learning_rate"], "learning_rate" in layer) == (0.25, False)
    assert parameter["log10_update_ratio"] == pytest.approx(-np.log10(32**2))
    for role, name in enumerate(ROLES):
        stats, values = (parameter | layer)[name], values_of(role)
        assert stats.pop("histogram") == list(np.histogram(values, 7)[0])
        expected = {key: function(values) for key, function in SUMMARIES.items()}
        assert stats == pytest.approx(expected | {"min": values.min(), "max": values.max()}, rel=1e-5)


def test_the_event_file_has_the_values_and_an_export_has_the_same_events(record, kiln):
    record(1, ALL)
    steps = read_events(Path("run"))
    assert steps[0] == pytest.approx({"score": 0.1, "dense": 1.5})
    tags = steps[1]
    assert tags["learning_rate/dense"] == 0.25
    assert tags["log10_update_ratio/dense"] == pytest.approx(-np.log10(32**2))
    for role, name in enumerate(ROLES):
        values, histogram = values_of(role), dict(tags[f"{name}/dense"])
        for summary, function in SUMMARIES.items():
            assert tags[f"{name}_{summary}/dense"] == pytest.approx(function(values), rel=1e-5)
        counts, edges = np.histogram(values, 7)
        assert (histogram.pop("counts"), histogram.pop("edges")) == (list(counts), pytest.approx(edges[1:]))
        totals = {
            "min": values.min(),
            "max": values.max(),
            "count": 100,
            "sum": values.sum(),
            "squares": values @ values,
        }
        assert histogram == pytest.approx(totals, rel=1e-5)
    for _ in range(2):
        kiln("log", "export", LOG, KILN_DEVICE="none")
    assert read_events(Path("tensorboard")) == steps


def test_runs_are_appended_picked_by_id_and_exported_to_folders_of_their_own(record, shown, kiln, refused):
    record(1, 1)
    kiln("log", "export", "run", "-o", "board")
    record(1, run="../second")
    assert [each["run_id"] for each in shown()] == ["first", "first", "../second"]
    assert len(shown("--run", "../second")) == 1
    refused('no run "third"', "log", "show", "run", "--run", "third")
    kiln("log", "export", "run", "-o", "board")
    assert {folder.name: len(read_events(folder)) for folder in Path("board").iterdir()} == {
        "1-first": 2,
        "2-___second": 1,
    }


@pytest.mark.parametrize("name", ["权重/é 😀", '"\\%s%n</script>', "two\nlines\x1b[2J\u009b\u202e", ""])
def test_any_name_stays_text_in_every_output(record, shown, kiln, name):
    record(ALL, name=name, run=name)
    (message,), (printed,) = read_log(LOG), shown()
    assert message["paramNames"][0]["paramName"] == message["sessionID"] == name
    assert printed["tensors"][0]["name"] == printed["scalars"][0]["name"] == printed["run_id"] == name
    assert {name, f"gradients/{name}", f"updates_mean/{name}"} <= set(read_events(Path("run"))[0])
    lines = kiln("log", "show", "run").stdout.split("\n")
    assert len(lines) == 9
    assert all(line.isprintable() for line in lines)
    assert not name.isprintable() or lines[2].startswith(f"  {name}, learning rate 0.25, log10 update ratio -3.01")


def test_a_log_that_is_cut_off_gives_its_whole_records_and_a_warning_and_takes_more(record, shown, kiln):
    record(ALL, ALL, ALL)
    LOG.write_bytes(LOG.read_bytes()[:-5])
    assert len(shown()) == 2
    assert "cut off within the record" in kiln("log", "show", "run").stderr
    assert "cut off within the record" in kiln("log", "export", "run").stderr
    assert list(read_events(Path("tensorboard"))) == [0, 1]
    record(1, run="second")
    assert [message["sessionID"] for message in read_log(LOG)] == ["first", "first", "second"]
    assert kiln("log", "show", "run").stderr == ""


def test_what_is_no_log_is_refused_and_left_alone(refused):
    Path("stats.kilnlog").write_text("notes that matter\n")
    Path("later").write_bytes(b"KILNSTAT\2\0\0\0")
    Path("data").write_text("1 1:1\n-1 1:2\n")
    refused("stats.kilnlog is not a statistics log", "log", "show", ".")
    refused("is not a statistics log", "svm", "train", "--log-dir", ".", "data", "model")
    refused("of version 2", "log", "export", "later")
    refused("cannot read missing", "log", "show", "missing")
    refused("--log-dir", "svm", "train", "-v", 2, "--log-dir", "run", "data", status=2)


@pytest.mark.parametrize("classes", [2, 3])
def test_an_svm_records_its_gap_and_objective_and_gives_the_same_model(svm, shown, classes):
    random = np.random.default_rng(2)
    rows = [f"{random.integers(classes)} 1:{x:.4f} 2:{y:.4f}\n" for x, y in random.normal(size=(1600 * classes, 2))]
    Path("data").write_text("".join(rows))
    output = svm("train", "--log-dir", "run", "data", "logged")
    assert svm("train", "data", "plain") == output
    assert Path("logged").read_bytes() == Path("plain").read_bytes()
    rounds = [{each["name"]: each["value"] for each in record["scalars"]} for record in shown()]
    objectives = [each["objective"] for each in rounds]
    assert len(rounds) > 2
    assert all(later <= earlier + 1e-6 * abs(earlier) for earlier, later in zip(objectives, objectives[1:]))
    assert objectives[-1] == pytest.approx(sum(map(float, re.findall(r"obj = (\S+),", output))), rel=1e-6)
    assert rounds[-1]["gap"] <= 1e-3 < rounds[0]["gap"]
    assert [tags["gap"] for tags in read_events(Path("run")).values()] == pytest.approx(
        [each["gap"] for each in rounds]
    )
