"""Readers of the log and of event files, which share nothing with Kiln's. Each asserts that no byte is left over."""

import io
import struct

# The Update message of Deeplearning4j's StatsListenerSchemas.xml, with its names. A letter is a field of the block, in
# the notation of `struct`; a dict is a group; `str` is text.
UPDATE = {
    "time": "q",
    "deltaTime": "i",
    "iterationCount": "i",
    "fieldsPresent": "I",
    "statsCollectionDuration": "i",
    "score": "d",
    "memoryUse": {"memoryType": "B", "memoryBytes": "q"},
    "performance": {
        "totalRuntimeMs": "q",
        "totalExamples": "q",
        "totalMinibatches": "q",
        "examplesPerSecond": "f",
        "minibatchesPerSecond": "f",
    },
    "gcStats": {"deltaGCCount": "i", "deltaGCTimeMs": "i", "gcName": str},
    "paramNames": {"paramName": str},
    "layerNames": {"layerName": str},
    "perParameterStats": {
        "learningRate": "f",
        "summaryStat": {"statType": "B", "summaryType": "B", "value": "d"},
        "histograms": {
            "statType": "B",
            "minValue": "d",
            "maxValue": "d",
            "nBins": "i",
            "histogramCounts": {"binCount": "I"},
        },
    },
    "dataSetMetaDataBytes": {"metaDataBytes": {"bytes": "b"}},
    "sessionID": str,
    "typeID": str,
    "workerID": str,
    "dataSetMetaDataClassName": str,
}
SCALARS = {"scalars": {"value": "d", "name": str}}


def take(stream, letters):
    return struct.unpack("<" + letters, stream.read(struct.calcsize("<" + letters)))


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def take_checked(stream, size, mask=lambda crc: crc):
    data = stream.read(size)
    assert take(stream, "I") == (mask(crc32c(data)),)
    return data


def block_length(layout):
    return sum(struct.calcsize("<" + kind) for kind in layout.values() if isinstance(kind, str))


def take_block(stream, layout):
    def take_member(kind):
        if kind is str:
            return stream.read(*take(stream, "I")).decode()
        if isinstance(kind, str):
            return take(stream, kind)[0]
        length, count = take(stream, "HH")
        assert length == block_length(kind)
        return [take_block(stream, kind) for _ in range(count)]

    return {name: take_member(kind) for name, kind in layout.items()}


def read_log(path):
    """Gives each record's message, with its scalars as one more group."""
    stream = io.BytesIO(path.read_bytes())
    assert take(stream, "8sI") == (b"KILNSTAT", 1)
    records = []
    while stream.tell() < path.stat().st_size:
        mark, message_size, scalars_size = struct.unpack("<4sII", take_checked(stream, 12))
        assert mark == b"KREC"
        body = io.BytesIO(take_checked(stream, message_size + scalars_size))
        assert take(body, "HHHH") == (block_length(UPDATE), 2, 1, 0)
        message = take_block(body, UPDATE)
        assert body.tell() == message_size
        records.append(message | take_block(body, SCALARS))
        assert not body.read()
    return records


def protobuf_fields(data):
    """Gives pairs of a field's number and its value."""
    stream = io.BytesIO(data)

    def varint():
        (byte,) = take(stream, "B")
        return byte if byte < 0x80 else byte - 0x80 + (varint() << 7)

    readers = {
        0: varint,
        1: lambda: take(stream, "d")[0],
        2: lambda: stream.read(varint()),
        5: lambda: take(stream, "f")[0],
    }
    while stream.tell() < len(data):
        key = varint()
        yield key >> 3, readers[key & 7]()


def histogram_of(data):
    fields = dict(protobuf_fields(data))
    edges, counts = (list(struct.unpack(f"<{len(fields[number]) // 8}d", fields[number])) for number in (6, 7))
    totals = {name: fields[number] for number, name in enumerate(["min", "max", "count", "sum", "squares"], 1)}
    return totals | {"edges": edges, "counts": counts}


def read_events(folder):
    """Reads the one event file in the folder, as {step: {tag: a number or a histogram}}."""

    def mask(crc):
        return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF

    (path,) = folder.glob("*tfevents*")
    stream = io.BytesIO(path.read_bytes())
    events = []
    while stream.tell() < path.stat().st_size:
        (size,) = struct.unpack("<Q", take_checked(stream, 8, mask))
        events.append(dict(protobuf_fields(take_checked(stream, size, mask))))
    assert events[0][3] == b"brain.Event:2"
    steps = {}
    for event in events[1:]:
        values = [dict(protobuf_fields(value)) for _, value in protobuf_fields(event[5])]
        steps[event[2]] = {value[1].decode(): value[2] if 2 in value else histogram_of(value[5]) for value in values}
    return steps
