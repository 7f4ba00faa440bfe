"""kiln svm scale, against svm-scale."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from svm_data import Samples, write_text

# A float holds each bound, since svm-scale 3.24 reads them as floats.
OPTIONS = ["", "-l 0", "-l 0.125 -u 1e7 -y -3 0.75", f"-l {-(2**-17)} -u 0"]


@pytest.fixture(autouse=True)
def no_device(monkeypatch):
    monkeypatch.setenv("KILN_DEVICE", "none")


def mixed(seed, columns):
    """Features of every size, some sparse, some of one sign, and some constant."""
    random = np.random.default_rng(seed)
    x = random.normal(np.arange(columns) % 3 * 4 - 4, 1, (400, columns)) * 10.0 ** (np.arange(columns) - 12)
    x[random.random(x.shape) < np.arange(columns) % 4 / 4] = 0
    x[:, 4], x[:, 5] = 7, 0
    return Samples(x, random.normal(0, 100, 400))


def assert_same_as_svm_scale(svm, libsvm, options, train, test):
    assert svm("scale", *options, "-s", "ours", train) == libsvm("scale", *options, "-s", "theirs", train)
    assert Path("ours").read_text() == Path("theirs").read_text()
    for others in [[], ["-l", 5, "-u", 6, "-y", 1, 2]]:
        assert svm("scale", *others, "-r", "theirs", test) == libsvm("scale", *others, "-r", "ours", test)


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("test_columns", [20, 30])
def test_seeded_data(svm, libsvm, options, test_columns):
    write_text("train", mixed(1, 25))
    write_text("test", mixed(2, test_columns))
    assert_same_as_svm_scale(svm, libsvm, options.split(), "train", "test")


@pytest.mark.parametrize(("name", "options"), zip(["svmguide1", "pendigits", "svmguide3"], OPTIONS))
def test_real_data(svm, libsvm, data, name, options):
    assert_same_as_svm_scale(svm, libsvm, options.split(), data / name, data / f"{name}.t")


def test_wide_data(svm, libsvm):
    random = np.random.default_rng(1)
    indices = np.unique(np.concatenate([np.arange(1, 50), random.integers(1, 50000, 300)]))
    for name in ["train", "test"]:
        rows = [np.sort(random.choice(indices, 12, replace=False)) for _ in range(60)]
        Path(name).write_text("".join("1" + "".join(f" {i}:{random.random():g}" for i in row) + "\n" for row in rows))
    assert_same_as_svm_scale(svm, libsvm, [], "train", "test")


def test_the_highest_index_takes_no_memory(svm, peak_megabytes):
    Path("wide").write_text("1 1:1 4194305:3\n-1 2147483647:4\n")
    assert svm("scale", "-s", "range", "wide") == "1 1:1 4194305:1 2147483647:-1 \n-1 1:-1 4194305:-1 2147483647:1 \n"
    assert peak_megabytes("svm", "scale", "wide") < 50
    assert peak_megabytes("svm", "scale", "-r", "range", "wide") < 50


def test_index_0_is_a_feature_like_any_other(svm):
    """svm-scale neither saves its range nor counts its absence."""
    Path("train").write_text("1 0:4\n2\n3 0:1\n")
    assert (
        svm("scale", "-s", "range", "train") == svm("scale", "-r", "range", "train") == "1 0:1 \n2 0:-1 \n3 0:-0.5 \n"
    )


def test_the_largest_doubles_do_not_overflow(svm):
    Path("train").write_text("1 1:-1.6e308\n1 1:8e307\n1 1:1.6e308\n")
    assert svm("scale", "train") == "1 1:-1 \n1 1:0.5 \n1 1:1 \n"


def test_it_warns_of_features_without_a_range_and_of_lost_sparsity(kiln):
    Path("train").write_text("1 1:1\n1 2:1\n")
    Path("test").write_text("1 1:1 2:1 9:1\n")
    assert kiln("svm", "scale", "-l", 0, "train").stderr == ""
    assert "turned 2 values into 4" in kiln("svm", "scale", "-s", "range", "train").stderr
    assert "range has no range for feature 9" in kiln("svm", "scale", "-r", "range", "test").stderr


def test_no_samples_give_a_warning(kiln):
    Path("empty").touch()
    done = kiln("svm", "scale", "empty")
    assert (done.stdout, done.stderr) == ("", "kiln: warning: empty has no samples\n")


def test_a_range_file_may_be_edited_by_hand(svm):
    Path("test").write_text("5 1:3 2:3\n")
    Path("range").write_bytes(b"\xef\xbb\xbf# labels\r\ny\r\n0 1\r\n0 10\r\n\r\nx\r\n0\t1\r\n1 2 2\r\n2 0 4")
    assert svm("scale", "-r", "range", "test") == "0.5 2:0.75 \n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", 'range:1:1: the file ends before the line "x"'),
        ("1 1:1\n", 'range:1:1: "1" is not the line "x"'),
        ("x\n", "range:1:2: the file ends before the bounds of the scaled features"),
        ("y\n0 1\n", "range:2:4: the file ends before the bounds of the labels"),
        ("y\n0 1\n2 3\n", 'range:3:4: the file ends before the line "x"'),
        ("x\n1 1\n", 'range:2:3: "1" is not above the lower bound'),
        ("x\n-1 1\n1 0\n", "range:3:4: an upper bound is missing"),
        ("x\n-1 1\n1 0 nan\n", 'range:3:5: "nan" is not a finite number'),
        ("x\n-1 1\n1 0 0,5\n", 'range:3:5: "0,5" is not a finite number'),
        ("x\n-1 1\n1 5 2\n", 'range:3:5: "2" is not above the lower bound'),
        ("x\n-1 1\n1 0 1 2\n", 'range:3:7: "2" is one word too many'),
        ("x\n-1 1\n2 0 1\n2 0 3\n", 'range:4:1: "2" follows index 2'),
        ("x\n-1 1\n-4 0 1\n", 'range:3:1: "-4" is not a whole number from 0'),
        ("x\n-1 1\n1 0 1e-300\n", "test: sample 1 has a value too far outside the saved range"),
        ("y\n0 1\n2 2\nx\n-1 1\n", "test: sample 1 has a label too far outside the saved range"),
    ],
)
def test_a_broken_range_is_refused(refused, text, words):
    Path("test").write_text("1 1:1e300\n")
    Path("range").write_text(text)
    refused(words, "svm", "scale", "-r", "range", "test")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("-l 1 train", 2, "-l must be below -u"),
        ("-y 1 0 train", 2, "the first value of -y must be below the second"),
        ("-y 1 train", 2, '-y takes two numbers, not "1 train"'),
        ("train -y 1", 2, "-y needs two values"),
        ("-s range -r range train", 2, "-s and -r cannot be used together"),
        ("-s train train", 1, "would replace train"),
        ("-s range empty", 1, "empty has no samples"),
    ],
)
def test_a_refusal_leaves_an_earlier_range_whole(refused, arguments, status, words):
    for name, text in {"train": "1 1:1\n", "empty": "", "range": "x\n0 1\n"}.items():
        Path(name).write_text(text)
    refused(words, "svm", "scale", *arguments.split(), status=status)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_is_a_failure(kiln):
    Path("train").write_text("1 1:1\n")
    with open("/dev/full", "w") as full:
        command = [os.environ["KILN_PROGRAM"], "svm", "scale", "train"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr) == (1, "kiln: cannot write standard output: No space left on device\n")
