"""Times the softmax example's training with its recorder (every field, every tenth iteration) and without."""

import argparse
import re
import statistics
import tempfile

from common import ROOT, run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="the two sides take eight turns for each")
    parser.add_argument("--fashion", default="/usr/share/datasets/fashion-mnist", help="the folder of Fashion-MNIST")
    arguments = parser.parse_args()

    def seconds(recorded):
        with tempfile.TemporaryDirectory() as logs:
            output = run(ROOT / "build/examples/softmax", arguments.fashion, *[logs] * recorded).stdout
        return float(re.search(r"in (\S+) s", output)[1])

    # The difference is less than the machine's drift, so each turn gives a ratio, and each side goes first in turn.
    seconds(True)
    turns = [{side: seconds(side) for side in (turn % 2 == 0, turn % 2 == 1)} for turn in range(8 * arguments.rounds)]
    low, middle, high = statistics.quantiles(turn[True] / turn[False] - 1 for turn in turns)
    plain, recorded = (statistics.median(turn[side] for turn in turns) for side in (False, True))
    slower = f"{middle:+.1%}, quartiles {low:+.1%} and {high:+.1%}"
    fastest = min(turn[True] for turn in turns) / min(turn[False] for turn in turns) - 1
    print(f"recording   {recorded:.3f} s   without {plain:.3f} s   {slower}; fastest runs {fastest:+.1%}")


if __name__ == "__main__":
    main()
