"""Times the SVM on Fashion-MNIST beside oneDAL: Kiln's `compute` figure against fit or predict alone."""

import re
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
from common import argument_parser, fashion, report, run, seconds_of, take_turns
from sklearnex.svm import SVC


def compute_seconds(done):
    return float(re.search(r"compute (\S+) s", done.stderr)[1])


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--fashion", default="/usr/share/datasets/fashion-mnist")
    parser.add_argument("--rows", type=int, default=10000)
    arguments = parser.parse_args()
    x, y = fashion(arguments.fashion, "train", arguments.rows)
    test_x, test_y = fashion(arguments.fashion, "t10k", 10000)
    peer = SVC(C=10, gamma=0.02, tol=0.001, cache_size=4000)
    peer_name = f"oneDAL {version('scikit-learn-intelex')}"

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, array in {"x": x, "y": y, "test_x": test_x, "test_y": test_y}.items():
            np.save(folder / file, array)
        train = [arguments.kiln, "svm", "train", "--time", "-q", "-c", 10, "-g", 0.02, "-m", 4000]
        train += [folder / "x.npy", "--labels", folder / "y.npy", folder / "model"]
        predict = [arguments.kiln, "svm", "predict", "--time", folder / "test_x.npy", "--labels", folder / "test_y.npy"]
        predict += [folder / "model", folder / "predictions"]

        ours, theirs = take_turns(
            arguments.rounds, lambda: compute_seconds(run(*train)), lambda: seconds_of(lambda: peer.fit(x, y))
        )
        if not hasattr(peer, "_onedal_estimator"):
            raise SystemExit("scikit-learn-intelex fell back to scikit-learn, so this is not oneDAL's time")
        report("svm train", ours, peer_name, theirs)
        ours, theirs = take_turns(
            arguments.rounds, lambda: compute_seconds(run(*predict)), lambda: seconds_of(lambda: peer.predict(test_x))
        )
        report("svm predict", ours, peer_name, theirs)
        accuracy = np.mean(np.loadtxt(folder / "predictions") == test_y)
        print(f"accuracy: Kiln {100 * accuracy:.2f}%, oneDAL {100 * peer.score(test_x, test_y):.2f}%")


if __name__ == "__main__":
    main()
