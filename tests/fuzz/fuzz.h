/* One libFuzzer program with a target for each parser, and one for a driver's process. tests/fuzz/run drives it. */
#ifndef KILN_TEST_FUZZ_H
#define KILN_TEST_FUZZ_H

#include "base/arith.h"
#include "base/memory.h"
#include "os/os.h"

#include <string.h>

typedef struct fuzz_target {
    const char *name;
    /* May change the input, which a NUL follows. Says whether the parser took it, as it must take every seed. */
    bool (*run)(kn_bytes *input);
    /* Fills the seed; leaves it empty for an index past the last. */
    void (*make_seed)(kn_bytes *seed, size_t index);
} fuzz_target;

extern const fuzz_target fuzz_build_log, fuzz_bundle, fuzz_cl_program, fuzz_cl_source, fuzz_driver, fuzz_entry,
    fuzz_fields, fuzz_libsvm_data, fuzz_libsvm_model, fuzz_libsvm_range, fuzz_npy, fuzz_number, fuzz_ranking,
    fuzz_record, fuzz_record_log, fuzz_sheet, fuzz_verdict;

_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

#define expect(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

/* True for KILN_OK. Any other status must put the blame on the input, in a message that holds its name. */
bool was_taken(kiln_status status, const char *name);

/* With no room to spare, so that a read past the NUL is caught. The caller frees the data. */
kn_bytes exact_copy(const void *bytes, size_t size);

bool same_bytes(const kn_bytes *a, const kn_bytes *b);

/* For seeds that are plain text. `texts` ends with NULL. */
void pick_text(kn_bytes *seed, const char *const *texts, size_t index);

/* Between these two calls the library sees no disk, but only these files: the parts of `contents` between NULs, named
 * a, b, c and so on in every folder. Whatever is saved goes to `saved`. */
void memory_files_begin(const kn_bytes *contents, kn_bytes *saved);
void memory_files_end(void);

#endif
