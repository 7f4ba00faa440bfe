/* A build key is everything that a program is built from, in a canonical form. Its hashes name the program. */
#ifndef KN_RUNTIME_SOURCE_BUILD_KEY_H
#define KN_RUNTIME_SOURCE_BUILD_KEY_H

#include "base/hash.h"
#include "base/memory.h"

#include <kiln/kernel.h>

/* The helper's source is what its caller's kn_build_key_print gave. Messages about the defines in it have this name. */
#define KN_HELPER_SOURCE_NAME "defines"

typedef struct kn_build_key {
    kiln_source source;
    const char *defines; /* The defines as lines of source, sorted by name. */
    const char *options; /* The other options, with one space between them. */
    const char *summary; /* The options and the defines as one command line, for messages. */
    size_t group[3];
    bool trust_value_sizes;
    bool small_ranges;
    bool no_wait;
    bool static_source;
    bool is_derived;   /* Kiln has made the source from an application's, and can do without it. */
    kn_hash text_hash; /* A hash of the text alone. */
    kn_hash content;   /* A hash of the text, the defines and the options. */
    kn_bytes strings;
    kn_bytes kept_source;
} kn_build_key;

/* The key points into the source's text until kn_build_key_keep. Release it whether or not this succeeds. */
kiln_status kn_build_key_make(kn_build_key *build_key, const kiln_source *source, const kiln_program_params *params);
kiln_status kn_build_key_keep(kn_build_key *build_key);
void kn_build_key_release(kn_build_key *build_key);

/* The copy has a text of its own, unless the source is static. Release it whether or not this succeeds. */
kiln_status kn_build_key_copy(kn_build_key *copy, const kn_build_key *build_key);

/* Returns the program's name for a bundle, which must not show where it was built. */
const char *kn_build_key_label(const kn_build_key *build_key);

/* Appends what a compiler is to read. */
void kn_build_key_print(kn_bytes *text, const kn_build_key *build_key);

/* Appends the same, preceded by the defines that stayed among the options. Kiln's own analyses read this form. */
void kn_build_key_print_with_options(kn_bytes *text, const kn_build_key *build_key);

/* Fills an empty `text` with the options and defines that tell one build of host code from another. Applications link
 * that text, so its form must not change. */
void kn_build_key_print_for_host(kn_bytes *text, const kn_build_key *build_key);

/* Gives a stored log, which may be NULL, the names that this key's files have. The caller frees the result. */
kiln_status kn_build_key_show_log(char **shown, const kn_build_key *build_key, const char *stored);

/* Returns the key of a binary for the device with this identity. The key of SPIR-V is build_key->content. */
kn_hash kn_build_key_hash(const kn_build_key *build_key, const kn_hash *device, bool trust_value_sizes);

/* Hashes a source without its file names, so that it does not matter where the files were or how paths were spelt. */
void kn_hash_add_source(kn_hash *hash, const kiln_source *source);

#endif
