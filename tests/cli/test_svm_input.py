"""What the svm commands read: ordinary variants of a file, gzip, standard input, arrays, and broken files."""

import gzip
import re
from pathlib import Path

import numpy as np
import pytest
from svm_data import blobs, text_of

SAMPLES = blobs(80)
TEXT = text_of(SAMPLES)
PACKED = gzip.compress(TEXT.encode())


def each_row(change):
    return "".join(change(row.split()) + "\n" for row in TEXT.splitlines()).encode()


FORMS = {
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "no last line end": TEXT.rstrip().encode(),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "blank lines and comments": ("# données\n\n" + TEXT.replace("\n", " # a note\n \n")).encode(),
    "tabs and spaces": each_row(lambda words: " " + " \t".join(words) + "\t"),
    "qid": each_row(lambda words: " ".join([words[0], "qid:7", *words[1:]])),
    "descending indices": each_row(lambda words: " ".join([words[0], *words[:0:-1]])),
    "other spellings": re.sub(
        r"(?m)(^|:)(-?\d+)(?=\s)", lambda found: f"{found[1]}{int(found[2]):+.3E}", TEXT
    ).encode(),
    "gzip": PACKED,
    "gzip in members": b"".join(gzip.compress(part.encode()) for part in [TEXT[:101], "", TEXT[101:]]),
    "gzip with padding": PACKED + bytes(512),
}


@pytest.fixture
def model(svm):
    Path("clean").write_text(TEXT)
    svm("train", "clean", "model")
    return Path("model").read_text()


def test_an_ordinary_variant_gives_the_clean_files_model(svm, model):
    for name, contents in FORMS.items():
        Path(name).write_bytes(contents)
        svm("train", name)
        assert Path(f"{name}.model").read_text() == model, name


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_each_input_may_be_standard_input(svm, model, pack):
    def piped(name, *arguments):
        Path("piped").write_bytes(pack(Path(name).read_bytes()))
        with open("piped") as file:
            return svm(*arguments, stdin=file)

    piped("clean", "train", "-")
    assert Path("stdin.model").read_text() == model
    predicted = svm("predict", "clean", "model", "/dev/stdout")
    assert piped("clean", "predict", "-", "model", "/dev/stdout") == predicted
    assert piped("model", "predict", "clean", "-", "/dev/stdout") == predicted
    scaled = svm("scale", "-s", "range", "clean")
    assert piped("clean", "scale", "-") == scaled
    assert piped("range", "scale", "-r", "-", "clean") == scaled


def test_standard_input_is_read_once_and_never_replaced(model, refused):
    with open("model") as file:
        refused("only one input can be -", "svm", "predict", "-", "-", "out", stdin=file)
    with open("clean") as file:
        refused("would replace standard input", "svm", "train", "-", "clean", stdin=file)


def test_arrays_give_the_model_that_text_does(svm, model):
    predicted = svm("predict", "-q", "clean", "model", "/dev/stdout")
    for dtype, order in zip(["f4", "f8", "f4", "f8", ">f8", "f2", "i1", "i8"], "CCFFCCFC"):
        np.save("x.npy", np.asarray(SAMPLES.x, dtype, order))
        np.save("y.npy", SAMPLES.y.astype(dtype))
        svm("train", "x.npy", "--labels", "y.npy")
        assert Path("x.npy.model").read_text() == model, (dtype, order)
        assert svm("predict", "x.npy", "model", "/dev/stdout") == predicted
    np.savetxt("y.txt", SAMPLES.y)
    assert svm("predict", "x.npy", "--labels", "y.txt", "model", "out") == svm("predict", "clean", "model", "out")
    assert svm("train", "-s", 2, "x.npy") == svm("train", "-s", 2, "clean")


def test_gzip_that_is_cut_anywhere_is_refused(refused):
    for length in range(2, len(PACKED), 7):
        Path("cut.gz").write_bytes(PACKED[:length])
        refused("cut.gz is cut short", "svm", "scale", "cut.gz")


def flipped(contents, at):
    return contents[:at] + bytes([contents[at] ^ 1]) + contents[at:][1:]


@pytest.mark.parametrize(
    "contents",
    [flipped(PACKED, 2), flipped(PACKED, 200), flipped(PACKED, -6), flipped(PACKED, -1), PACKED + flipped(PACKED, 0)],
    ids=["header", "body", "checksum", "length", "second member"],
)
def test_damaged_gzip_is_refused(refused, contents):
    Path("bad.gz").write_bytes(contents)
    refused("bad.gz has damaged gzip data", "svm", "train", "bad.gz")


BROKEN = {
    "empty": "\n",
    "word": "1 1:1\n-1 1:x\n",
    "nan": "1 1:1\n-1 1:nan\n",
    "huge": "1 1:1e999\n",
    "repeat": "1 2:1 1:1 2:3\n",
    "dense": "1 0.5 0.2\n",
    "half": "1 1:1\n1.5 1:2\n",
    "good": "1 1:1\n-1 1:2\n",
    "three": "1\n1\n1\n",
    "negative": "1\n-2\n",
    "two": "1 1\n1 1\n",
    "model": "svm_type c_svc\n",
}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("train gone model", "cannot read gone"),
        ("train . model", "cannot read .: Is a directory"),
        ("train empty model", "empty has no samples"),
        ("train word model", 'word:2:6: "x" is not a finite number'),
        ("train nan model", 'nan:2:6: "nan" is not a finite number'),
        ("train huge model", 'huge:1:5: "1e999" is too large'),
        ("train repeat model", 'repeat:1:11: "2:3" repeats index 2'),
        ("train dense model", "dense:1:1: this may be the label, as in LIBSVM's rows of index:value"),
        ("train half model", 'half:2:1: "1.5" is not a whole number'),
        ("grid word", 'word:2:6: "x"'),
        ("scale word", 'word:2:6: "x"'),
        ("scale x.npy", "takes only LIBSVM's text"),
        ("train x.npy model", "give its labels with --labels"),
        ("train good --labels y.npy model", "--labels goes only with one"),
        ("train x.npy --labels y.npy model", "y.npy has shape [2], but the data needs labels of shape [3]"),
        ("train -W three good model", "three has 3 weights, but the data has 2 samples"),
        ("train -W negative good model", 'negative:2:1: "-2" is not a finite number of 0 or more'),
        ("train -W two good model", 'two:1:3: "1" is one word too many'),
        ("train -W y.npy good model", "y.npy[1]: nan is not a finite number"),
        ("train good gone/model", "cannot write gone/model"),
        ("train good ./good", "the output ./good would replace good"),
        ("train -W three good three", "the output three would replace three"),
        ("predict good model out", "model:1:15: the file ends before"),
        ("predict good good out", 'good:1:1: "1" is not a key of a LIBSVM model'),
        ("predict good model model", "the output model would replace model"),
    ],
)
def test_bad_input_is_named_even_without_a_device_and_changes_no_file(refused, arguments, words):
    for name, text in BROKEN.items():
        Path(name).write_text(text)
    np.save("x.npy", np.ones((3, 2)))
    np.save("y.npy", np.array([1, np.nan]))
    refused(words, "svm", *arguments.split(), KILN_DEVICE="none")


def test_a_bad_file_is_named_while_the_device_opens(model, refused):
    Path("word").write_text(BROKEN["word"])
    refused("word:2:6:", "svm", "train", "word", "model")
    Path("cut").write_text(model[:-3])
    refused(f"cut:{len(model.splitlines())}:", "svm", "predict", "clean", "cut", "out")
