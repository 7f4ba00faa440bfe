/* What Kiln's own drivers, the host device and the proxy, share in answering OpenCL's calls. */
#ifndef KN_RUNTIME_COMMON_QUERY_H
#define KN_RUNTIME_COMMON_QUERY_H

#include <stddef.h>
#include <stdint.h>

/* Marks the parameters of a call that mean nothing to such a driver. */
#define KN_IGNORE(...) kn_ignore(0, __VA_ARGS__)

static inline void kn_ignore(int first, ...)
{
    (void)first;
}

/* Where the answer to a query goes. */
typedef struct kn_query {
    size_t capacity;
    void *value;
    size_t *size;
} kn_query;

kn_query kn_query_for(size_t capacity, void *value, size_t *size);

/* These return an OpenCL error code. */
int32_t kn_query_answer(kn_query query, const void *value, size_t size);
int32_t kn_query_answer_text(kn_query query, const char *text);
#define KN_ANSWER(query, type, value) kn_query_answer(query, &(type){value}, sizeof(type))

#endif
