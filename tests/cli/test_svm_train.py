"""kiln svm train: its result lines, weights, folds, warnings and usage."""

import re
from pathlib import Path

import numpy as np
import pytest
from svm_agreement import TYPES, is_regression
from svm_data import Samples, blobs, figures, read_text, waves, write_text


@pytest.fixture(autouse=True)
def sets(kiln):
    classes = blobs(200)
    write_text("classes", Samples(classes.x / 16, classes.y))
    write_text("values", waves(200))


def set_for(kind):
    return "values" if is_regression(kind) else "classes"


def wording(output):
    """The lines without their numbers, and without LIBSVM's marks of progress."""
    lines = [line.lstrip(".*") for line in output.splitlines()]
    return [re.sub(r"-?\d+(\.\d+)?(e[-+]\d+)?", "N", line) for line in lines if line]


@pytest.mark.parametrize("kind", TYPES)
def test_the_result_lines_are_libsvms(svm, libsvm, kind):
    arguments = ["train", "-s", TYPES.index(kind), "-e", 2**-20, "-h", 0, set_for(kind)]
    ours, theirs = svm(*arguments), libsvm(*arguments)
    assert wording(ours) == wording(theirs)
    for name in ["obj", "rho", "nu", "C", "epsilon", "nSV", "nBSV", "Total nSV"]:
        assert figures(name, ours) == pytest.approx(figures(name, theirs), rel=1e-4, abs=1e-4), name


def test_nu_is_left_out_for_classes_of_unequal_weight(svm, libsvm):
    arguments = ["train", "-w1", 2, "classes"]
    assert wording(svm(*arguments)) == wording(libsvm(*arguments))


def test_a_regression_prints_and_stores_its_laplace_scale(svm, libsvm):
    theirs = libsvm("train", "-s", 3, "-b", 1, "values")
    theirs = theirs[theirs.index("Prob.") :].splitlines()  # before that, it prints the fit of each fold
    ours = svm("train", "-s", 3, "-b", 1, "values").splitlines()
    assert wording("\n".join(ours)) == wording("\n".join(theirs))
    stored = float(re.search(r"^probA (.*)", Path("values.model").read_text(), re.MULTILINE)[1])
    assert ours[1].endswith(f"sigma= {stored:g}")
    assert stored == pytest.approx(float(theirs[1].split()[-1]), rel=0.1)  # the folds differ


@pytest.mark.parametrize("kind", TYPES)
def test_leaving_one_out_gives_libsvms_score_even_when_quiet(kiln, libsvm, kind):
    """With a fold for each sample, it does not matter how they are dealt. But LIBSVM's shuffle orders the classes, and
    so settles tied votes; two classes have none."""
    samples = read_text(set_for(kind)).take(slice(40))
    write_text("few", samples if is_regression(kind) else Samples(samples.x, np.sign(samples.y - 2)))
    arguments = ["train", "-q", "-s", TYPES.index(kind), "-n", 0.3, "-e", 2**-20, "few"]
    ours = kiln("svm", *arguments[:-1], "-v", 41, "few")
    theirs = libsvm(*arguments[:-1], "-v", 40, "few")
    assert wording(ours.stdout) == wording(theirs)
    assert figures(r"Cross[\w ]*", ours.stdout) == pytest.approx(figures(r"Cross[\w ]*", theirs), rel=1e-4)
    assert "more folds than the 40 samples" in ours.stderr
    assert not Path("few.model").exists()


def test_the_seed_sets_the_folds(svm):
    first, again, other = (svm("train", "-s", 3, "-v", 3, *seed, "values") for seed in [[], ["--seed=0"], ["--seed=1"]])
    assert first == again != other


@pytest.mark.parametrize("family", ["cpu", "gpu"])
@pytest.mark.parametrize("kind", TYPES)
def test_two_runs_write_the_same_bytes(svm, kind, family):
    arguments = ["train", "-s", TYPES.index(kind), "-b", 1, set_for(kind)]
    assert svm(*arguments, "first", KILN_KERNELS=family) == svm(*arguments, "second", KILN_KERNELS=family)
    assert Path("first").read_bytes() == Path("second").read_bytes()


@pytest.mark.parametrize("kind", TYPES)
def test_a_weight_counts_a_sample_that_many_times(svm, libsvm, kind):
    rows = Path(set_for(kind)).read_text().splitlines(keepends=True)
    weights = np.where(np.arange(len(rows)) < 20, 1, np.random.default_rng(1).integers(0, 4, len(rows)))
    Path("repeated").write_text("".join(row * weight for row, weight in zip(rows, weights)))
    np.savetxt("weights", weights, "%d")
    np.save("weights.npy", weights)
    options = ["train", "-s", TYPES.index(kind), "-e", 2**-20]
    ours = svm(*options, "-W", "weights", set_for(kind))
    assert figures("obj", ours) == pytest.approx(figures("obj", libsvm(*options, "repeated")), rel=1e-4)
    assert svm(*options, "-W", "weights.npy", set_for(kind)) == ours


def test_a_small_cache_gives_the_same_model(svm):
    write_text("many", blobs(1500))
    small, large = (svm("train", "-g", 0.01, "-m", megabytes, "many") for megabytes in [0.1, 100])
    assert len(figures("obj", large)) == 6
    assert figures("obj", small) == pytest.approx(figures("obj", large), rel=1e-5)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-w5 2", "-w names the label 5, which no sample has"),
        ("-s 1 -w1 2", "-w has an effect only with -s 0"),
        ("-e 1e-300", "stalled"),
        ("-e 1e-300 -v 2", "stalled"),
    ],
)
def test_warnings_survive_quiet(kiln, options, words):
    assert words in kiln("svm", "train", "-q", *options.split(), "classes").stderr


def test_one_class_of_too_few_samples_gets_a_warning_and_no_probabilities(kiln):
    write_text("few", blobs(9))
    assert "too few samples" in kiln("svm", "train", "-q", "-s", 2, "-b", 1, "few").stderr
    assert "prob_density_marks" not in Path("few.model").read_text()


def test_a_quiet_run_prints_nothing_and_takes_values_that_it_has_no_use_for(kiln):
    done = kiln("svm", "train", "-q", "-s", 2, "-t", 0, "-c", 0, "-g", -1, "-d", -1, "-p", -1, "-h", 0, "classes")
    assert done.stdout + done.stderr == ""
    assert Path("classes.model").read_text().startswith("svm_type one_class\nkernel_type linear\n")


@pytest.mark.parametrize(
    "command", ["train classes", "train -v 2 classes", "grid -log2g null classes", "predict classes model out"]
)
def test_time_ends_standard_error(kiln, command):
    kiln("svm", "train", "classes", "model")
    assert re.fullmatch(
        r"time: read \S+ s, compute \S+ s, write \S+ s\n", kiln("svm", *command.split(), "--time").stderr
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-s 5", '-s takes a whole number from 0 to 4, not "5"'),
        ("-t rbf", '-t takes a whole number from 0 to 4, not "rbf"'),
        ("-c 0", "-c must be positive, and it is 0"),
        ("-c 1,5", '-c takes a number, not "1,5"'),
        ("-c nan", '-c takes a number, not "nan"'),
        ("-g -1", "-g must not be negative"),
        ("-t 1 -d -1", "-d must not be negative"),
        ("-s 1 -n 1.5", "-n must be above 0 and at most 1"),
        ("-s 4 -n 0", "-n must be above 0 and at most 1"),
        ("-s 3 -p -1", "-p must not be negative"),
        ("-e 0", "-e must be positive"),
        ("-m 0", "-m must be positive"),
        ("-h 2", "-h takes a whole number from 0 to 1"),
        ("-b 2", "-b takes a whole number from 0 to 1"),
        ("-v 1", "-v takes a whole number from 2"),
        ("-w 1", "-w must be joined to a class's label"),
        ("-w1 -1", "-w1 must not be negative"),
        ("-w1 x", '-w1 takes a number, not "x"'),
        ("-w1", "-w1 needs a value"),
        ("--seed -1", "--seed takes a whole number from 0"),
        ("--precision float", '--precision takes auto|double|float-pairs, not "float"'),
        ("model more", '"more" is one argument too many'),
    ],
)
def test_a_bad_value_is_bad_usage(refused, options, words):
    refused(words, "svm", "train", "classes", *options.split(), status=2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-s 1 -n 1", "nu"),
        ("-t 4", "serial"),
        ("--device none", "switched off"),
    ],
)
def test_a_run_that_fails_late_leaves_an_earlier_model_whole(svm, refused, options, words):
    svm("train", "classes")
    refused(words, "svm", "train", *options.split(), "classes")


def test_a_nu_svc_with_no_margin_gets_a_warning(kiln):
    """No line separates classes that take turns along it, but a narrow RBF does."""
    Path("turns").write_text("".join(f"{1 if i % 2 or i > 30 else -1} 1:{i / 10}\n" for i in range(41)))
    assert "margin below -e" in kiln("svm", "train", "-s", "1", "-t", "0", "-n", "0.1", "turns").stderr
    assert "margin" not in kiln("svm", "train", "-s", "1", "-g", "1000", "-n", "0.1", "turns").stderr
