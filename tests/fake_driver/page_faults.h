/* A library that treats SIGSEGV as Intel's GPU driver does for its shared memory. It is apart from the fake driver,
 * which always brings LLVM's handlers too. It also serves as a library that the application loads. */
#ifndef KILN_FAKE_PAGE_FAULTS_H
#define KILN_FAKE_PAGE_FAULTS_H

/* The library exports one of these as `page_faults`. */
typedef struct page_faults_calls {
    /* Sets the handler, unless it is the current one. The real driver does so again at each migration. */
    void (*set_handler)(void);
    /* Protects this page. The handler opens it at the next access, and writes 42 to its first byte. */
    void (*migrate)(void *page);
    int (*divide)(int dividend, int divisor);
    void (*ignore)(int number);
} page_faults_calls;

#endif
