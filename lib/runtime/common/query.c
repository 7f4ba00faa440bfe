#include "runtime/common/query.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string.h>

kn_query kn_query_for(size_t capacity, void *value, size_t *size)
{
    kn_query query = {.capacity = capacity, .value = value};
    query.size = size;
    return query;
}

int32_t kn_query_answer(kn_query query, const void *value, size_t size)
{
    if (query.value && query.capacity < size)
        return CL_INVALID_VALUE;
    if (query.value)
        memcpy(query.value, value, size);
    if (query.size)
        *query.size = size;
    return CL_SUCCESS;
}

int32_t kn_query_answer_text(kn_query query, const char *text)
{
    return kn_query_answer(query, text, strlen(text) + 1);
}
