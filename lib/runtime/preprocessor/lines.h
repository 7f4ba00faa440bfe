/* OpenCL C as its preprocessor sees it: logical lines, directives and include guards. */
#ifndef KN_RUNTIME_PREPROCESSOR_LINES_H
#define KN_RUNTIME_PREPROCESSOR_LINES_H

#include "base/scanner.h"

/* One line, with those that a backslash or a comment joins to it. Start from {0}. */
typedef struct kn_cl_line {
    kn_bytes text;    /* as written, with LF line ends */
    kn_bytes code;    /* in one piece, without comments, trigraphs and leading blanks */
    kn_scanner place; /* where the code starts */
} kn_cl_line;

/* The conditionals come last, in this order. */
typedef enum kn_cl_line_kind {
    KN_CL_CODE,
    KN_CL_OTHER_DIRECTIVE,
    KN_CL_DEFINE,
    KN_CL_UNDEF,
    KN_CL_ERROR,
    KN_CL_IF,
    KN_CL_IFDEF,
    KN_CL_IFNDEF,
    KN_CL_ELIF,
    KN_CL_ELIFDEF,
    KN_CL_ELIFNDEF,
    KN_CL_ELSE,
    KN_CL_ENDIF
} kn_cl_line_kind;

/* Starts on a program's text, which may hold any bytes. A NUL counts as a blank, as it does for clang. The scanner
 * points into `copy`, which the caller checks and frees. */
kn_scanner kn_cl_scan(kn_bytes *copy, const char *text, size_t length);

/* False at the end of the text, or when memory has run out, which kn_cl_line_release reports. */
bool kn_cl_line_read(kn_cl_line *line, kn_scanner *scanner);
kiln_status kn_cl_line_release(kn_cl_line *line);

/* If the line is this directive, gives what follows its name, without leading blanks. */
const char *kn_cl_directive(const kn_cl_line *line, const char *name);

/* `rest` becomes what follows the directive's name, or all of a line of code. */
kn_cl_line_kind kn_cl_line_classify(const kn_cl_line *line, const char **rest);

bool kn_cl_opens_conditional(const kn_cl_line *line);
bool kn_cl_starts_next_branch(const kn_cl_line *line);
bool kn_cl_is_pragma_once(const kn_cl_line *line);

/* Where the macro's name starts, if the line opens a branch that is taken just when that is undefined; or NULL. */
const char *kn_cl_tested_macro(const kn_cl_line *line);

/* Reads a whole file, for whether a guard goes around all its code, and whether it has #pragma once. */
kiln_status kn_cl_survey(bool *is_guarded, bool *has_pragma_once, kn_scanner scanner);

/* Of the C identifier that the text starts with, or 0. */
size_t kn_identifier_length(const char *text);

/* Appends as many line ends as the line has, after text that takes its place. */
void kn_cl_print_line_ends(kn_bytes *out, const kn_cl_line *line);

/* Appends a string literal that stays on its line, whatever the text. */
void kn_cl_print_string(kn_bytes *out, const char *text);

#endif
