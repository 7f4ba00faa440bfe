/* OpenCL C as its preprocessor sees it: logical lines, directives and include guards. */
#ifndef KN_RUNTIME_PREPROCESSOR_LINES_H
#define KN_RUNTIME_PREPROCESSOR_LINES_H

#include "base/scanner.h"

/* One line, with those that a backslash or a comment joins to it. Start from {0}. */
typedef struct kn_pp_line {
    kn_bytes text;       /* The line as written, with LF line ends. */
    kn_bytes code;       /* The joined line, without comments, trigraphs and leading blanks. */
    kn_scanner position; /* Where the code starts in its file. */
} kn_pp_line;

/* The conditionals come last, in this order. */
typedef enum kn_pp_line_kind {
    KN_PP_CODE,
    KN_PP_OTHER_DIRECTIVE,
    KN_PP_DEFINE,
    KN_PP_UNDEF,
    KN_PP_ERROR,
    KN_PP_IF,
    KN_PP_IFDEF,
    KN_PP_IFNDEF,
    KN_PP_ELIF,
    KN_PP_ELIFDEF,
    KN_PP_ELIFNDEF,
    KN_PP_ELSE,
    KN_PP_ENDIF
} kn_pp_line_kind;

/* Starts on a program's text, which may hold any bytes. A NUL counts as a blank, as it does for clang. The scanner
 * points into `copy`, which the caller checks and frees. */
kn_scanner kn_pp_scan(kn_bytes *copy, const char *text, size_t length);

/* Returns false at the end of the text, or when memory has run out, which kn_pp_line_release reports. */
bool kn_pp_line_read(kn_pp_line *line, kn_scanner *scanner);
kiln_status kn_pp_line_release(kn_pp_line *line);

/* If the line is this directive, gives what follows its name, without leading blanks. */
const char *kn_pp_directive(const kn_pp_line *line, const char *name);

/* `rest` becomes what follows the directive's name, or all of a line of code. */
kn_pp_line_kind kn_pp_line_classify(const kn_pp_line *line, const char **rest);

bool kn_pp_opens_conditional(const kn_pp_line *line);
bool kn_pp_starts_next_branch(const kn_pp_line *line);
bool kn_pp_is_pragma_once(const kn_pp_line *line);

/* If the line opens a branch that is taken just when a macro is undefined, returns where that name starts, or else
 * NULL. */
const char *kn_pp_tested_macro(const kn_pp_line *line);

/* Reads a whole file, to find whether an include guard encloses all its code, and whether it has #pragma once. */
kiln_status kn_pp_find_guards(bool *is_guarded, bool *has_pragma_once, kn_scanner scanner);

/* Returns the length of the C identifier that the text starts with, or 0. */
size_t kn_identifier_length(const char *text);

/* Appends as many line ends as the line has, after text that takes its place. */
void kn_pp_print_line_ends(kn_bytes *out, const kn_pp_line *line);

/* Appends a string literal that stays on its line, whatever the text. */
void kn_pp_print_string(kn_bytes *out, const char *text);

#endif
