"""What a sheet's cells mean: dates, names in any Unicode form or case, unseen categories, and NA."""

import datetime
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from conftest import run_part
from sheets import columns, figure, load, save

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
DAYS = [EPOCH.replace(2023, 12, 20) + datetime.timedelta(3 * i) for i in range(12)]
MOMENTS = [day + datetime.timedelta(minutes=97 * i) for i, day in enumerate(DAYS)]
LINEAR = "libsvm\nsvm_type epsilon_svr\nkernel_type linear\nnr_class 2\ntotal_sv 1\nrho 0\nSV\n"


def nfd(text):
    return unicodedata.normalize("NFD", text)


def days_of(moments):
    return [(moment - EPOCH) / datetime.timedelta(1) for moment in moments]


@pytest.fixture
def features(svm):
    """Gives the features that the program makes of some rows, for the file "model"."""

    def run(rows, count, *options):
        Path("same").write_text("x\n0 1\n" + "".join(f"{i + 1} 0 1\n" for i in range(count)))
        lines = svm("scale", "--model", "model", "-r", "same", *options, save("new.csv", rows)).splitlines()
        fields = [dict(field.split(":") for field in line.split()[1:]) for line in lines]
        return [[float(row.get(str(i + 1), 0)) for i in range(count)] for row in fields]

    return run


def train(svm, rows, *options):
    svm("train", "--scale", *options, save("a.csv", rows), "model")
    return Path("model").read_text()


def dated(cells):
    return [["when", "y"], *([cell, i % 2] for i, cell in enumerate(cells))]


def test_each_spelling_of_a_date_trains_what_its_number_of_days_does(svm):
    zone = datetime.timezone(datetime.timedelta(hours=-3, minutes=-30))
    spellings = [
        (DAYS, ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y", "%A, %d %B %Y", "%G-W%V-%u"]),
        (MOMENTS, ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M", "%c"]),
        ([moment.astimezone(zone) for moment in MOMENTS], ["%Y-%m-%d %H:%M:%S.%f%z", "%a, %d %b %Y %H:%M:%S %z"]),
    ]
    for moments, patterns in spellings:
        expected = svm("scale", save("a.csv", dated(days_of(moments))))
        for pattern in patterns:
            assert svm("scale", save("a.csv", dated(each.strftime(pattern) for each in moments))) == expected, pattern
    expected = svm("scale", save("a.csv", dated(day % 1 for day in days_of(MOMENTS))))
    for pattern in "%H:%M", "%I:%M:%S %p":
        assert svm("scale", save("a.csv", dated(each.strftime(pattern) for each in MOMENTS))) == expected, pattern


def test_new_dates_are_predicted(svm):
    def sheet(name, days):
        return save(name, [["day", "sales"], *([(DAYS[0] + datetime.timedelta(i)).date(), 2.5 * i] for i in days)])

    svm("auto", sheet("a.csv", range(90)), "model")
    assert figure(svm("predict", sheet("b.csv", range(90, 95)), "model", "out"), "Mean squared error") < 15**2


def test_a_doubtful_order_is_a_message_and_the_model_remembers_the_answer(svm, refused, features):
    save("a.csv", dated(["01/01/2024", "01/02/2024", "01/03/2024"]))
    words = (
        'a.csv:3:1: "01/02/2024" may be day/month/year or month/day/year, and the other dates do not tell; give --date'
    )
    refused(words, "svm", "train", "a.csv")
    for order, days in {"dmy": 19754, "mdy": 19724}.items():
        svm("train", "--scale", "--date-order", order, "a.csv", "model")
        assert features([["when"], ["01/02/2024"], ["2024-01-01"]], 1) == [[days], [19723]]
    assert features([["when"], ["13/01/2024"]], 1, "--date-order", "dmy") == [[19735]]
    refused('"13/01/2024" is not month/day/year', "svm", "predict", "new.csv", "model", "out")


def test_other_dates_settle_the_order(svm, refused, features):
    assert train(svm, [["a", "b", "y"], ["1/2/24", "1/13/24", 0], ["1/3/24", "1/2/24", 1]]).count("date-mdy") == 2
    train(svm, dated(["2024-01-01", "2024-02-01"]))
    assert features([["when"], ["01/02/2024"], ["13/01/2024"]], 1) == [[19754], [19735]]
    refused("--date-order", "svm", "predict", save("b.csv", [["when"], ["01/02/2024"]]), "model", "out")
    save("b.csv", dated(["13/01/2024", "14/01/2024", "01/15/2024"]))
    refused('b.csv:4:1: "01/15/2024" is not day/month/year', "svm", "train", "b.csv")
    save("b.csv", dated(["24-01-13", "24-01-20", "24-02-01"]))
    refused("give --date-order dmy or --date-order ymd", "svm", "train", "b.csv")


def test_a_slip_among_dates_is_refused_and_a_date_among_texts_is_text(svm, refused):
    save("b.csv", dated(["2023-02-27", "2023-02-28", "2023-02-29"]))
    refused('b.csv:4:1: "2023-02-29" is not a date', "svm", "train", "b.csv")
    gaps = dated(["1970-01-02", "NaT", "1970-01-04", "NA"])
    assert 'column number "when" 2\n' in train(svm, gaps, "--missing", "median")
    assert '"0-4" "15-19" "Oct-14"' in train(svm, dated(["0-4", "Oct-14", "15-19"] * 2))
    assert '"2023-02-27"' in train(svm, dated(["2023-02-27", "2023-02-28"] * 2), "--text-columns", 1)


@pytest.mark.parametrize(("count", "task"), [(3, "Classification"), (30, "Regression")])
def test_a_few_times_as_labels_are_classes_and_many_are_numbers(kiln, count, task):
    save("a.csv", [["x", "y"], *([i / 7, f"0:{i % count:02}:00"] for i in range(60))])
    assert kiln("svm", "auto", "a.csv", status=1, KILN_DEVICE="none").stdout.startswith(task)


def test_two_unicode_forms_are_one_name(svm):
    rows = [["Größe", "Île", "Stufe"], *([i % 2, ["Ré", "Yeu"][i % 2], ["élevé", "bas"][i % 2]] for i in range(12))]
    mixed = [[nfd(str(cell)) for cell in row] if i % 3 == 0 else row for i, row in enumerate(rows)]
    expected = train(svm, rows, "-wélevé", 2, "--text-columns", "Île")
    assert train(svm, mixed, nfd("-wélevé"), 2, "--text-columns", "Île") == expected
    assert "Accuracy = 100% (12/12)" in svm("predict", "a.csv", "model", "out")


def test_a_name_with_no_exact_match_takes_the_only_one_in_another_case(kiln, svm, features):
    train(svm, [["Ö", "y"], *([name, str(i % 2 == 0)] for i, name in enumerate(["True", "été", "ab", "AB"] * 2))])
    names = ["AB", "True", "ab", "été"]
    found = features([["ö"], *([cell] for cell in ["TRUE", nfd("ÉTÉ"), "ab", "AB", "Ab"])], 4)
    assert found == [[name == meant for name in names] for meant in ["True", "été", "ab", "AB", None]]
    done = kiln("svm", "predict", save("b.csv", [["Ö", "Y"], ["TRUE", "TRUE"], ["été", "false"]]), "model", "out")
    assert "(2/2)" in done.stdout
    assert "warning" not in done.stderr


def test_one_column_does_not_stand_in_for_two_that_differ_in_case(svm, refused):
    train(svm, [["a", "A", "y"], [1, 2, 0], [2, 1, 1]])
    refused('needs a column "A"', "svm", "predict", save("b.csv", [["a", "y"], [1, 0]]), "model", "out")


def test_an_unseen_category_is_none_of_the_known_ones_and_is_counted(kiln, svm):
    def sheet(name, first):
        sums = np.random.default_rng(first).uniform(0, 99, 120).tolist()
        rows = [
            [f"stall {first + i // 3}", sums[i], "check"] if i % 2 else ["Big", sums[i], "fine"] for i in range(120)
        ]
        return save(name, [["seller", "sum", "y"], *rows])

    assert figure(svm("auto", sheet("a.csv", 0), "model"), "Held-out accuracy") == 100
    for way in "error", "drop", "median":
        done = kiln("svm", "predict", "--missing", way, sheet("b.csv", 500), "model", "out")
        assert "Accuracy = 100% (120/120)" in done.stdout
        assert 'b.csv:3:1: the model has no category "stall 500"; 60 unseen names' in done.stderr


def test_na_is_a_name_in_a_column_that_the_option_names(svm, refused, features):
    rows = [["region", "y"], *([region, region] for region in ["EU", "NA", "?"] * 2)]
    assert 'column label "y" "?" "EU" "NA"' in train(svm, rows, "--text-columns", "1-2")
    assert features([["region"], ["NA"], ["N/A"]], 3) == [[0, 0, 1], [0, 0, 0]]
    assert "(6/6)" in svm("predict", "a.csv", "model", "out")
    refused("is blank", "svm", "predict", save("b.csv", [["region", "y"], ["", "EU"]]), "model", "out")


def test_a_model_of_version_1_keeps_its_dates_as_categories_and_its_names_as_they_were(svm):
    head = 'kiln_svm_model 1\ncolumn text "Jou%CC%88r" 0 "2024-01-01" "2024-01-02"\n'
    head += 'column text "k" 0 "cafe%CC%81" "caf%C3%A9" "the%CC%81"\ncolumn label "y"\n'
    Path("model").write_text(head + LINEAR + "1 1:1 2:2 3:10 4:20 5:30\n")
    rows = [["Joür", "k"], ["2024-01-01", nfd("café")], ["2024-01-02", "café"], ["2024-01-03", "thé"]]
    svm("predict", save("a.csv", rows), "model", "out.csv")
    assert columns(load("out.csv")[1:], 1) == [["11"], ["22"], ["30"]]


def test_a_model_is_of_version_2_only_if_it_needs_to_be(svm):
    assert train(svm, dated(["u", "v"] * 2)).startswith("kiln_svm_model 1\n")
    assert train(svm, dated(["10:30", "11:30"])).startswith("kiln_svm_model 2\n")


def test_the_library_encodes_as_the_program_does(svm, features):
    names = ["Île de Ré", "Москва", "straße", "True", "ab", "AB", "öl", "Öl"]
    train(svm, [["day", "k", "x", "y"], *([f"{13 + i}/1/24", name, i, i % 2] for i, name in enumerate(names * 2))])
    cased = [change(name) for name in [*names, "new"] for change in (str, str.lower, str.title, str.capitalize)]
    cased += ["ÎLE DE RÉ", "МОСКВА", "TRUE", "ÖL", " ab "]
    days = ["1/2/24", "2024-03-04 12:00", "5 May 2024"]
    rows = [[days[i % 3], name, ["$5", "12%", "-1e3"][i % 3]] for i, name in enumerate(cased + list(map(nfd, cased)))]
    encoded = run_part("KILN_ENCODE", "model", *(cell for row in rows for cell in [*row, ""])).stdout.splitlines()
    assert [list(map(float, line.split())) for line in encoded] == features([["day", "k", "x"], *rows], 10)
