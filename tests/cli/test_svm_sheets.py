"""The svm commands on CSV: forms, roles, missing cells, matching columns, and what is written."""

import csv
import gzip
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from sheets import COLOURS, HEADER, SPECIES, columns, load, plants, save, text_of

ROWS = plants()
SHEET = [HEADER, *ROWS]
TRAIN = ["svm", "train", "-g", 1e-6, "-c", 100, "--id-column", "Sample"]


def decimal_comma(value):
    return repr(value).replace(".", ",")


def grouped(value):
    return f"{value:,}"


FORMS = {
    "crlf-bom": text_of(SHEET, lineterminator="\r\n").encode("utf-8-sig"),
    "cr": text_of(SHEET, lineterminator="\r").rstrip().encode(),
    "semicolons-1252": text_of(SHEET, decimal_comma, delimiter=";").encode("cp1252"),
    "tabs-utf16": text_of(SHEET, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf16-be": ("\ufeff" + text_of(SHEET)).encode("utf-16-be"),
    "all-quoted-commas": text_of(SHEET, decimal_comma, quoting=csv.QUOTE_ALL).encode(),
    "thousands": text_of(SHEET, grouped).encode(),
    "title": text_of([["Plants; 2024", "", "", "", ""], [], ["By", "the lab"], *SHEET]).encode(),
    "empty-rows": text_of([each for row in SHEET for each in (row, [""] * 5, [])]).encode(),
    "off-the-corner": text_of([[""] * 8, *(["", *row, "", ""] for row in SHEET)]).encode(),
    "padded": text_of([[f" {cell} " for cell in row] for row in SHEET]).encode(),
    "bars": text_of(SHEET, delimiter="|").encode(),
    "spaces": text_of(SHEET, delimiter=" ", quoting=csv.QUOTE_NONNUMERIC).encode(),
    "decomposed": unicodedata.normalize("NFD", text_of(SHEET)).encode(),
    "gzipped": gzip.compress(text_of(SHEET).encode()),
}


@pytest.fixture
def model(kiln):
    kiln(*TRAIN, save("clean.csv", SHEET), "model")
    return "model"


@pytest.fixture
def predict(kiln, model):
    def run(rows, *options):
        done = kiln("svm", "predict", *options, save("new.csv", rows), model, "out.csv")
        return load("out.csv"), done

    return run


def test_each_way_of_saving_gives_the_same_model_and_predictions(kiln, predict):
    expected, _ = predict(SHEET)
    assert expected == columns(SHEET, 0, 4)
    for form, contents in FORMS.items():
        Path("sheet").write_bytes(contents)
        kiln(*TRAIN, "sheet", "other")
        assert Path("other").read_bytes() == Path("model").read_bytes(), form
        kiln("svm", "predict", "sheet", "model", "out.csv")
        assert load("out.csv") == expected, form


def test_a_sheet_trains_what_its_numbers_do_in_libsvms_format(svm, model):
    lines = [f"{SPECIES.index(row[4]) + 1} 1:{row[1]} 2:{row[2]} {COLOURS.index(row[3]) + 3}:1\n" for row in ROWS]
    Path("data").write_text("".join(lines))
    svm(*TRAIN[1:6], "data", "plain")
    assert Path(model).read_text().split("libsvm\n")[1] == Path("plain").read_text()
    for command in [["train", "-v", 3], ["grid", "-log2c", "0,2,2", "-log2g", "-20,-18,2"], ["scale"]]:
        assert svm(*command, "--id-column", 1, "clean.csv") == svm(*command, "data")
    svm("train", "-wsetosa", 0.01, "--id-column", 1, "clean.csv", "named")
    svm("train", "-w1", 0.01, "data", "plain")
    assert Path("named").read_text().endswith(Path("plain").read_text())


def test_the_roles_are_printed_and_options_change_them(kiln):
    save("a.csv", [[*row, "note"] if row is HEADER else [*row, ""] for row in SHEET])
    options = ["--label-column", "colour", "--ignore-columns", "Sample,3-3"]
    assert kiln("svm", "train", *options, "a.csv").stderr.splitlines() == [
        "a.csv: 60 rows, with commas between the cells, and a header on line 1",
        '  column 1 "Sample": ignored',
        '  column 2 "Länge, cm": number',
        '  column 3 "Weight": ignored',
        '  column 4 "Colour": label, 3 classes: "grün" "pale blue" "red"',
        '  column 5 "Species": text, 3 categories: "setosa" "vérsi "color"" "zinnia"',
        '  column 6 "note": ignored',
    ]


def test_the_rows_numbers_are_an_id_if_they_have_no_name_and_else_get_a_warning(kiln):
    def messages(name):
        return kiln(
            "svm", "scale", save("a.csv", [[name, "x", "y"], *([i, i % 7, i % 2] for i in range(30) if i % 4)])
        ).stderr

    assert "column 1: id" in messages("")
    assert "column 1 counts the rows" in messages("n")


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("id,x,y\na,1,u\nb,2,v\nc,3,u\n", [], "a.csv:1:1: every value in this column differs, so it is probably an id"),
        ('x,y\n1,u\n"1,234",v\n', [], 'a.csv:3:1: "1,234" is 1234 with --decimal point and 1.234 with --decimal comma'),
        ("x;y\n1,5;u\n", ["--decimal", "point"], 'a.csv:2:1: "1,5" is not a number with a decimal point'),
        ("x,z,y\n1,2,u\n1,v\n", [], "a.csv:3:3: the row is short"),
        ("x,y\n1,u\n2,u\n<3,v\n", [], 'a.csv:4:1: "<3" is not a number'),
        ("x,y\n1e999,u\n", [], 'a.csv:2:1: "1e999" is too large'),
        ("x,y\n1,0.5\n", [], 'a.csv:2:2: "0.5" is not a whole number'),
        ("x,y\n1,u\n", ["-s", 3], 'a.csv:2:2: "u" is not a number'),
        ("x,x,y\n1,2,u\n", [], 'a.csv:1:2: "x" is also the name of column 1'),
        ("ab,z,AB,y\n1,2,3,u\n", ["--id-column", "Ab"], 'a.csv:1:3: "Ab" is also the name of column 1'),
        ("400,410,kind\n" + "1,2,u\n3,4,v\n" * 2, [], "a.csv:1:3: no other row has this class"),
        ("400,410,kind\n1,2,0\n3,4,1\n", [], "give --header yes"),
        ("x,y\n1,u\n", ["--label-column", "z"], 'has no column "z"'),
        ("x,y\n1,u\n", ["--ignore-columns", "x"], "no column left to be a feature"),
        ("x,y\n1,u\n", ["-wv", 2], 'a class\'s name, not "-wv"'),
        ("1 1:2\n", ["-w1.5", 2], "-w must be joined to a class's label"),
        (
            "n,x,y\na,1,2.5\nb,2,3.5\nc,4,1\n\nTotal,7,7\n",
            ["-s", 3, "--id-column", 1],
            "a.csv:6:2: this row has the totals",
        ),
        ("x,y\n", [], "a.csv has no samples"),
        ("1 1:2\n", ["--id-column", 1], "is not a sheet"),
    ],
)
def test_what_is_in_doubt_is_refused_with_its_place(refused, text, options, words):
    Path("a.csv").write_text(text)
    refused(words, "svm", "train", *options, "a.csv", "model", KILN_DEVICE="none")


def test_options_settle_what_is_in_doubt(svm):
    Path("a.csv").write_text("400;410;kind\n1,234;7;u\n2;8;v\n")
    Path("same").write_text("x\n0 1\n1 0 1\n2 0 1\n3 0 1\n")
    svm("train", "--header", "yes", "--decimal", "comma", "--text-columns", 410, "a.csv", "model")
    for mark, value in {"comma": "1.234", "point": "1234"}.items():
        lines = svm("scale", "--model", "model", "-r", "same", "--decimal", mark, "a.csv").splitlines()
        assert lines == [f"1 1:{value} 2:1 ", "2 1:2 3:1 "]


def with_cells(changes):
    rows = [list(row) for row in SHEET]
    for (line, column), cell in changes.items():
        rows[line - 1][column - 1] = cell
    return rows


def test_missing_cells_are_reported_together_and_dropped_or_filled(kiln):
    save("gaps.csv", with_cells({(2, 2): "", (5, 3): "#N/A", (5, 4): "NA", (9, 5): "#WERT!"}))
    messages = kiln(*TRAIN, "gaps.csv", "model", status=1).stderr
    assert [line.split(" ")[0] for line in messages.splitlines()[6:10]] == [
        f"gaps.csv:{place}:" for place in ["2:2", "5:3", "5:4", "9:5"]
    ]
    assert "has 4 cells with no usable value; --missing drop" in messages

    def trained(name, *options):
        kiln(*TRAIN, *options, name, "model")
        return Path("model").read_text()

    whole = [row for line, row in enumerate(SHEET, 1) if line not in (2, 5, 9)]
    Path("weights").write_text("".join(f"{line}\n" for line in range(2, 62)))
    Path("fewer").write_text("".join(f"{line}\n" for line in range(2, 62) if line not in (2, 5, 9)))
    assert trained("gaps.csv", "--missing", "drop", "-W", "weights") == trained(save("a.csv", whole), "-W", "fewer")

    def seen(column, without):
        return [row[column - 1] for line, row in enumerate(SHEET, 1) if line not in (1, 9, without)]

    usual = {(2, 2): float(np.median(seen(2, 2))), (5, 3): float(np.median(seen(3, 5)))}
    filled = with_cells(usual | {(5, 4): max(COLOURS, key=seen(4, 5).count)})
    assert trained("gaps.csv", "--missing", "median") == trained(save("a.csv", filled[:8] + filled[9:]))


def test_prediction_matches_columns_by_name_or_by_place_and_needs_no_label(predict):
    expected = columns(SHEET, 0, 4)
    shuffled = [[*row, "more"] for row in columns(SHEET, 3, 2, 0, 1)]
    shuffled[0][1] = "WEIGHT"
    for rows in [shuffled, ROWS, columns(ROWS, 0, 1, 2, 3), [HEADER, *([*row[:4], ""] for row in ROWS)]]:
        found, done = predict(rows)
        assert found[1:] == expected[1:]
        assert ("Accuracy = 100%" in done.stdout) == (rows is ROWS)
    assert predict(columns(ROWS[1:2], 1, 2, 3))[0] == [["row", "Species"], ["1", SPECIES[1]]]
    assert predict(columns(SHEET[:2], 1, 2, 3))[0] == [["row", "Species"], ["1", SPECIES[0]]]
    assert predict([HEADER])[0] == [["row", "Species"]]


def test_a_name_in_the_right_case_wins_among_the_most_columns_that_a_sheet_may_have(svm):
    names = [f"{letter}{i}" for i in range(32767) for letter in "gG"]
    rows = [[*names, "y"], *([*(sign * (-1) ** i for i in range(len(names))), f"is {sign}"] for sign in [1, -1] * 2)]
    svm("train", "-t", 0, save("wide.csv", rows), "model")
    svm("predict", save("new.csv", [row[-2::-1] for row in rows]), "model", "out.csv")
    assert [row[1] for row in load("out.csv")] == [row[-1] for row in rows]


def test_categories_that_differ_only_in_case_get_a_warning(kiln):
    rows = [["x", "y"], *([colour, 1] for colour in ["red", "blue", "Red", "Tan"] * 2)]
    warnings = [line for line in kiln("svm", "scale", save("a.csv", rows)).stderr.splitlines() if "has both" in line]
    assert [sorted(line.split('"')[1::2]) for line in warnings] == [["Red", "red"]]


def test_prediction_names_a_missing_column_and_keeps_the_line_of_a_dropped_row(refused, predict, svm):
    command = ["svm", "predict", "new.csv", "model", "out.csv"]
    save("new.csv", columns(SHEET, 0, 1, 3, 4))
    refused('new.csv:1:5: the model needs a column "Weight", which the header lacks', *command)
    save("new.csv", columns(ROWS, 1, 2))
    refused("new.csv:1:2: the rows have 2 columns to match, but the model has 5", *command)
    odd = with_cells({(3, 4): "NA"})[:4]
    save("new.csv", odd)
    refused('new.csv:3:4: "NA" under "Colour" is a missing value, or with --text-columns 4 a name', *command)
    assert predict(odd, "--missing", "median")[0] == columns(odd, 0, 4)
    assert predict(odd, "--missing", "drop")[0][1:] == [["S0", SPECIES[0]], ["S1", ""], ["S2", SPECIES[2]]]
    svm("predict", "--missing", "drop", "new.csv", "model", "out")
    assert Path("out").read_text() == "setosa\n\nzinnia\n"


def test_the_report_has_the_matrix_with_precision_recall_and_f1(predict):
    _, done = predict(with_cells({(2, 5): "zinnia", (3, 5): "rose", (4, 5): "NA"}), "--report")
    assert 'new.csv:3:5: the model has no class "rose"' in done.stderr
    assert done.stdout.splitlines()[:-1] == [
        "Accuracy = 96.6102% (57/59) (classification)",
        'actual \\ predicted  (other)  setosa  vérsi "color"  zinnia  precision     recall         F1',
        "(other)                   0       0              1       0          -       0.0%       0.0%",
        "setosa                    0      19              0       0      95.0%     100.0%      97.4%",
        'vérsi "color"             0       0             19       0      95.0%     100.0%      97.4%',
        "zinnia                    0       1              0      19     100.0%      95.0%      97.4%",
        f"Macro F1 = {3 * 38 / 39 / 4:g}",
    ]


def test_what_a_spreadsheet_would_run_stays_text(svm):
    names = ["=1+1", "+a", "-", "@SUM(A1)", "-5", "a,\nb#%"]
    save("a.csv", [["=id", "x", "=y"], *([name, 10 * i, name] for i, name in enumerate(names) for _ in range(9))])
    svm("train", "-b", 1, "--id-column", 1, "--text-columns", 3, "a.csv", "model")
    svm("predict", "a.csv", "model", "out.csv")
    header, *rows = load("out.csv")
    assert header == ["'=id", "'=y", *(f"P({name})" for name in sorted(names))]
    assert columns(rows[::9], 0, 1) == [[name] * 2 for name in ["'=1+1", "'+a", "'-", "'@SUM(A1)", "-5", "a,\nb#%"]]
    svm("predict", "a.csv", "model", "out")
    assert Path("out").read_text().splitlines()[::9] == [*names[:5], "a,\\nb#%"]


def test_a_libsvm_model_takes_a_sheet_of_numbers(svm, refused):
    Path("data").write_text("1 1:1 2:5\n2 1:4 2:1\n")
    svm("train", "data", "model")
    for text in ["a,b\n1,5\n4,1\n", "1;5;1\n4;1;2\n"]:
        Path("a.csv").write_text(text)
        assert ("Accuracy" in svm("predict", "a.csv", "model", "out.csv")) == (";" in text)
        assert load("out.csv") == [["row", "class"], ["1", "1"], ["2", "2"]]
    refused("knows no usual values", "svm", "predict", "--missing", "median", "a.csv", "model", "out")
    Path("a.csv").write_text("1\n4\n")
    refused("the model uses 2 features", "svm", "predict", "a.csv", "model", "out")


def test_a_header_above_text_alone_is_known_by_the_models_names(svm, refused):
    Path("a.csv").write_text("Owns,Rents,Colour,Result\n" + "yes,no,red,buy\nno,yes,red,skip\n" * 3)
    svm("train", "a.csv", "model")
    Path("a.csv").write_text("rents,owns,colour\nno,yes,red\n")
    svm("predict", "a.csv", "model", "out")
    assert Path("out").read_text() == "buy\n"
    Path("a.csv").write_text("Rents,Owns,Color\nno,yes,red\n")
    refused('the model needs a column "Colour"', "svm", "predict", "a.csv", "model", "out")


def test_for_a_model_of_one_number_a_comma_may_be_decimal_and_a_label_may_be_unknown(svm, refused):
    Path("a.csv").write_text("1.2,0\n1.8,1\n")
    svm("train", "a.csv", "model")
    Path("a.csv").write_text("1,1\n1,9\n")
    refused("one number with --delimiter semicolon", "svm", "predict", "a.csv", "model", "out")
    svm("predict", "--delimiter", "semicolon", "a.csv", "model", "out")
    assert Path("out").read_text() == "0\n1\n"
    Path("a.csv").write_text("x,y\n1.1,unknown\n1.9,1\n")
    assert "(1/1)" in svm("predict", "a.csv", "model", "out")


def test_the_defaults_of_r_and_numpy_are_read(svm):
    rows = [[row[1], row[2], i % 3] for i, row in enumerate(ROWS)]
    expected = svm("scale", save("a.csv", rows))
    np.savetxt("plain.txt", rows)
    np.savetxt("named.txt", rows, header="a b y")
    for name, mark in {"r.txt": " ", "r.tsv": "\t"}.items():
        table = [['"a"', '"b"', '"y"'], *([f'"{i}"', *map(str, row)] for i, row in enumerate(rows, 1))]
        Path(name).write_text("".join(mark.join(row) + "\n" for row in table))
    for name in "plain.txt", "named.txt", "r.txt", "r.tsv":
        assert svm("scale", name) == expected, name
    svm("train", "--scale", "r.txt", "model")
    Path("new.txt").write_text('"b" "a"\n"last one" 3300 11\n')
    svm("predict", "new.txt", "model", "out.csv")
    assert load("out.csv") == [["id", "y"], ["last one", "2"]]


def test_one_run_reports_every_problem(kiln):
    rows = [["name", "x", "x", "day", "z", "y"], *([f"n{i}", i, i % 4, f"1/{i + 1}/2024", i, i % 2] for i in range(12))]
    rows[2][1], rows[4][2], rows[5][5], rows[6][4] = "12 kg", "1e999", 0.5, ""
    rows[8].pop()
    rows[10].append(7)
    Path("a.csv").write_text(text_of(rows) + '"a"b,1,1,1/1/2024,1,1\n')
    lines = kiln("svm", "train", "-q", "a.csv", status=1).stderr.splitlines()
    places = ["7:5", "14:1", "11:7", "9:6", "1:3", "3:4", "1:1", "3:2", "5:3", "6:6"]
    assert [line.split(" ")[0] for line in lines[:-2]] == [f"a.csv:{place}:" for place in places]
    assert "1 cell with no usable value" in lines[-2]
    assert lines[-1] == "kiln: a.csv has 10 problems, which are listed above"


def test_a_column_full_of_problems_does_not_hide_the_next_ones(kiln, model):
    rows = [[HEADER[1], HEADER[2]], *(["?!", 1] for _ in range(500)), [1, "heavy"]]
    messages = kiln("svm", "predict", "-q", "--header", "yes", save("a.csv", rows), model, "out", status=1).stderr
    assert len(messages.splitlines()) < 20
    for words in 'needs a column "Colour"', "490 more problems in column 1", 'a.csv:502:2: "heavy"':
        assert words in messages


@pytest.mark.parametrize("label", [lambda x: "ab"[x > 0], lambda x: int(x > 0)])
def test_without_a_header_the_cells_tell_whether_the_id_or_the_label_is_left_out(svm, label):
    rows = [[1000 + 7 * i, x, z, label(x)] for i, (x, z) in enumerate([[-2.5, 3.5], [2.5, 3.5], [-2.5, -3.5]] * 4)]
    svm("train", "--id-column", 1, save("a.csv", [["id", "x", "z", "y"], *rows]), "model")
    assert "Accuracy = 100%" in svm("predict", save("b.csv", columns(rows, 1, 2, 3)), "model", "out.csv")
    assert load("out.csv")[1:] == [[str(i), str(row[3])] for i, row in enumerate(rows, 1)]
    assert svm("predict", save("b.csv", columns(rows, 0, 1, 2)), "model", "out.csv") == ""
    assert load("out.csv")[1:] == [[str(row[0]), str(row[3])] for row in rows]


def test_where_the_cells_do_not_tell_that_an_option_must(svm, refused):
    rows = [[i, i * i % 7, i % 3, i * i % 7 + 10] for i in range(12)]
    svm("train", "-s", 3, "-t", 0, "--id-column", 1, save("a.csv", [["id", "x", "z", "y"], *rows]), "model")
    svm("predict", "a.csv", "model", "expected")
    save("b.csv", columns(rows, 1, 2, 3))
    refused("add a header, or give --id-column 1 or --label-column 3", "svm", "predict", "b.csv", "model", "out")
    for arguments in ["--label-column", 3, "b.csv"], [save("counted.csv", columns(rows, 0, 1, 2))]:
        svm("predict", *arguments, "model", "out")
        assert Path("out").read_text() == Path("expected").read_text()


def test_a_model_that_scales_tells_ids_from_features_by_their_ranges(svm):
    rows = [[900 + 3 * i, i * i % 7, i % 3, 50 + i] for i in range(12)]
    svm("train", "-s", 3, "--scale", "--id-column", 1, save("a.csv", [["id", "x", "z", "y"], *rows]), "model")
    svm("predict", "a.csv", "model", "expected")
    for picked in (0, 1, 2), (1, 2, 3):
        svm("predict", save("b.csv", columns(rows, *picked)), "model", "out")
        assert Path("out").read_text() == Path("expected").read_text()
