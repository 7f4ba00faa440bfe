/* A circular list whose link is the first member of each element. */
#ifndef KN_RUNTIME_COMMON_LIST_H
#define KN_RUNTIME_COMMON_LIST_H

#include <stddef.h>

typedef struct kn_link {
    struct kn_link *previous;
    struct kn_link *next;
} kn_link;

static inline void kn_list_init(kn_link *list)
{
    list->previous = list;
    list->next = list;
}

static inline void kn_list_append(kn_link *list, kn_link *link)
{
    link->previous = list->previous;
    link->next = list;
    list->previous->next = link;
    list->previous = link;
}

static inline void kn_list_remove(kn_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

/* Returns the element after `element`, or NULL at the end. */
static inline void *kn_list_next(const kn_link *list, const void *element)
{
    kn_link *next = ((const kn_link *)element)->next;
    return next == list ? NULL : next;
}

static inline void *kn_list_first(const kn_link *list)
{
    return kn_list_next(list, list);
}

#endif
