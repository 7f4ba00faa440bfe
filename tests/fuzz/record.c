/* The statistics log, and the message in its frames. */
#include "fuzz.h"

#include "recorder/record_log.h"

static const uint32_t counts[] = {1, 0, 2};
static const kiln_record_entry entries[] = {
    {"weights", {{1, 2, 3, -1, 1, counts, 3}}, KILN_FIELDS_OF_ROLE(KILN_ROLE_PARAMETERS), 0.5f},
    {"layer", {{.mean = 0}}, KILN_FIELD_MEAN(KILN_ROLE_ACTIVATIONS), 0}};
static const kiln_record_memory memory = {64, KILN_MEMORY_DEVICE};
static const kiln_record_trimming trimming = {"scratch", 1, 2};
static const kiln_metadata metadata = {"rows", 4};
static const kiln_scalar scalar = {"gap", 0.1};
static const kiln_record sample = {.run_id = "run",
                                   .fields = KILN_FIELDS_ALL,
                                   .memory = &memory,
                                   .memory_count = 1,
                                   .trimming = &trimming,
                                   .trimming_count = 1,
                                   .entries = entries,
                                   .parameter_count = 1,
                                   .layer_count = 1,
                                   .metadata = &metadata,
                                   .metadata_count = 1,
                                   .scalars = &scalar,
                                   .scalar_count = 1};

/* A record that was read can be exported, and encodes to the same bytes after any number of round trips. */
static void check_record(kn_decoded_record *decoded)
{
    kn_bytes events = {0};
    kn_tensorboard_encode(&events, &decoded->record);
    expect(kn_bytes_status(&events) == KILN_OK);
    kn_bytes frames[2] = {{0}};
    for (size_t i = 0; i < KN_COUNT_OF(frames); i++) {
        kn_span parts[2];
        expect(kn_log_encode_frame(&frames[i], parts, &decoded->record) == KILN_OK);
        expect(kn_record_decode(decoded, parts[0], parts[1]) == KILN_OK);
    }
    expect(same_bytes(&frames[0], &frames[1]));
    free(frames[0].data);
    free(frames[1].data);
    free(events.data);
}

/* The first byte is the length of the scalars, which are at the end. */
static bool run_record(kn_bytes *input)
{
    size_t scalar_bytes = (unsigned char)input->data[0];
    if (scalar_bytes >= input->size)
        return false;
    kn_span message = {input->data + 1, input->size - 1 - scalar_bytes};
    kn_span scalars = {input->data + 1 + message.size, scalar_bytes};
    kn_decoded_record decoded = {0};
    bool taken = was_taken(kn_record_decode(&decoded, message, scalars), "the record");
    if (taken)
        check_record(&decoded);
    kn_record_release(&decoded);
    return taken;
}

static void make_record(kn_bytes *seed, size_t index)
{
    if (index > 0)
        return;
    kn_bytes_append(seed, "", 1);
    kn_record_encode_message(seed, &sample);
    size_t message_end = seed->size;
    kn_record_encode_scalars(seed, &sample);
    seed->data[0] = (char)(seed->size - message_end);
}

static kiln_status read_memory(const kn_log_scanner *scanner, uint64_t offset, void *bytes, size_t size)
{
    expect(offset + size <= scanner->size);
    memcpy(bytes, (const char *)scanner->source + offset, size);
    return KILN_OK;
}

static bool run_log(kn_bytes *input)
{
    kn_log_scanner reader = {.name = "the log", .read = read_memory, .source = input->data, .size = input->size};
    kn_log_scanner writer = reader;
    if (!was_taken(kn_log_find_end(&writer), "the log"))
        return false;
    kn_decoded_record decoded = {0};
    for (bool found = true; found;)
        expect(kn_log_next(&reader, &decoded, &found) == KILN_OK);
    expect(reader.at == writer.at && reader.at <= input->size);
    kn_record_release(&decoded);
    free(reader.body.data);
    free(writer.body.data);
    return reader.damaged_bytes == 0;
}

static void make_log(kn_bytes *seed, size_t index)
{
    if (index > 2)
        return;
    kn_log_encode_header(seed);
    for (size_t i = 0; i < index; i++)
        expect(kn_log_encode_frame(seed, (kn_span[2]){{0}}, &sample) == KILN_OK);
}

const fuzz_target fuzz_record = {"record", run_record, make_record};
const fuzz_target fuzz_record_log = {"record_log", run_log, make_log};
