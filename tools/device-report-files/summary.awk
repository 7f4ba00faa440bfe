# Reads a report.json, which has one key on each line. Prints the ratios to the peers and the targets, and writes them
# as JSON to the file that the environment's SUMMARY names.

function value_of(line) {
    sub(/^[^:]*:[ \t]*"?/, "", line)
    sub(/"?,?$/, "", line)
    return line
}

function add_json(text) {
    printf "%s\n\t\t{%s}", separator, text >ENVIRON["SUMMARY"]
    separator = ","
}

function start_list(before, key) {
    printf "%s\n\t\"%s\": [", before, key >ENVIRON["SUMMARY"]
    separator = ""
}

# `figure` is 0 if it is not known.
function target(name, text, figure, is_met,    outcome, number) {
    outcome = !figure ? "not measured" : is_met ? "met" : "missed"
    number = figure ? sprintf("%.3f", figure) : "null"
    printf "%-18s %-12s %s%s\n", name, outcome, text, figure ? ": " number : ""
    add_json(sprintf("\"name\": \"%s\", \"target\": \"%s\", \"value\": %s, \"outcome\": \"%s\"",
                     name, text, number, outcome))
}

# The bandwidth of a copy is that of the faster one, Kiln's or PyTorch's.
function bandwidth_target(name,    copy, share) {
    copy = ours["copy", "rate"] * (ratio["copy"] && ratio["copy"] < 1 ? 1 / ratio["copy"] : 1)
    share = copy ? ours[name, "rate"] / copy : 0
    target(name, "at least 0.85 of a copy's bandwidth", share, share >= 0.85)
}

function product_target(name) {
    target(name, "at least 0.7 of PyTorch's speed in f32", ratio[name], ratio[name] >= 0.7)
}

/^"[a-z_]+":/ {
    is_peer = $0 ~ /^"(pytorch|scikit_learn)"/
    is_kiln = $0 ~ /^"(targets|ops|svm|large)"/
}

/^\t+"name":/ { name = value_of($0) }

# A workload that ran in two parts counts with its first.
is_kiln && /^\t+"(time_ms|rate|data)":/ {
    split($0, quoted, "\"")
    if (!((name, quoted[2]) in ours))
        ours[name, quoted[2]] = value_of($0)
}

is_peer && /^\t+"time_ms":/ && (name, "time_ms") in ours {
    compared[++count] = name
    theirs[name] = value_of($0)
    ratio[name] = theirs[name] / ours[name, "time_ms"]
}

END {
    start_list("{", "ratios")
    for (i = 1; i <= count; i++) {
        name = compared[i]
        peer = name ~ /^svm/ ? "scikit-learn" : "PyTorch"
        printf "%-18s %9.2f times the speed of %s\n", name, ratio[name], peer
        add_json(sprintf("\"name\": \"%s\", \"peer\": \"%s\", \"time_ms\": %s, \"peer_ms\": %s, \"ratio\": %.4g",
                         name, peer, ours[name, "time_ms"], theirs[name], ratio[name]))
    }
    start_list("],", "targets")
    bandwidth_target("max")
    bandwidth_target("softmax")
    bandwidth_target("histogram")
    product_target("matmul")
    product_target("matmul-square")
    seconds = ours["svm-fashion60k", "data"] == "Fashion-MNIST" ? ours["svm-fashion60k", "time_ms"] / 1000 : 0
    target("svm-fashion60k", "under 1 s to train on the real Fashion-MNIST", seconds, seconds < 1)
    print "]\n}" >ENVIRON["SUMMARY"]
}
