"""Times examples/segment on a megapixel, from the end of a stroke to the frame that shows its result. Beside it, oneDAL
only trains and predicts, on features and samples that are made beforehand in the same way."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import ROOT, argument_parser, report, seconds_of, take_turns
from numpy.lib.stride_tricks import sliding_window_view
from sklearnex.svm import SVC

sys.path.append(str(ROOT / "tests/segment"))
from scenery import STROKES, WATER, landscape, write_ppm
from window import Window, x_server

WIDTH, HEIGHT = 1160, 870
SAMPLES_OF_A_STROKE = {region: 192 // len(strokes) for region, strokes in STROKES.items()}


def features_of(picture):
    """As `describe` of segment.cl has them."""

    def smooth(values):
        padded = np.pad(values, [(3, 3), (3, 3), (0, 0)], "edge")
        return sliding_window_view(padded, (7, 7), (0, 1)).mean(axis=(3, 4))

    colour = picture / 255 @ np.array([[0.3, 2, 1], [0.6, -2, 1], [0.1, 0, -2]])
    mean = smooth(colour)
    texture = np.sqrt(np.maximum(smooth(colour[..., :1] ** 2) - mean[..., :1] ** 2, 0))
    place = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))) / WIDTH
    return np.dstack([mean, 0.5 * colour[..., 1:], 3 * texture, 0.5 * place]).astype(np.float32)


def samples_of(features):
    rows, labels = [], []
    for region, strokes in STROKES.items():
        for points in strokes:
            along = np.linspace(0, len(points) - 1, SAMPLES_OF_A_STROKE[region])
            x, y = (np.interp(along, range(len(points)), axis) for axis in zip(*points))
            rows.append(features[(y * HEIGHT).astype(int), (x * WIDTH).astype(int)])
            labels += [region] * len(along)
    return np.concatenate(rows), np.array(labels)


def peer_side(picture):
    features = features_of(picture)
    rows, labels = samples_of(features)

    def segment():
        model = SVC(C=10, gamma=float(2 / (rows.var(axis=0).sum() + 1e-3))).fit(rows, labels)
        if not hasattr(model, "_onedal_estimator"):
            raise SystemExit("scikit-learn-intelex fell back to scikit-learn, so this is not oneDAL's time")
        model.predict(features.reshape(-1, features.shape[2]))

    return lambda: seconds_of(segment)


def kiln_side(window):
    window.await_headline("Ready")
    for order, (region, strokes) in enumerate(STROKES.items()):
        for points in strokes:
            window.stroke(region, points)
            if order > 0:
                window.await_update()

    def redraw_last_stroke():
        window.click("undo")
        window.await_update()
        window.stroke(WATER, STROKES[WATER][-1])
        return window.await_update()

    return redraw_last_stroke


def main():
    parser = argument_parser(__doc__)
    parser.add_argument(
        "--segment", default=str(ROOT / "build/segment/build/segment"), help="tools/check segment builds it"
    )
    arguments = parser.parse_args()
    picture, _ = landscape(WIDTH, HEIGHT)
    with tempfile.TemporaryDirectory() as folder, x_server() as display:
        write_ppm(Path(folder) / "lake.ppm", picture)
        window = Window(arguments.segment, display, "--time", f"{folder}/lake.ppm")
        try:
            kiln, peer = take_turns(arguments.rounds, kiln_side(window), peer_side(picture))
        finally:
            window.close()
    report("a stroke, 1 MP", kiln, "oneDAL, the SVM alone", peer)


if __name__ == "__main__":
    main()
