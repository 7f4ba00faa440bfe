/* Reading the text of LLVM IR as clang prints it, where each definition and each instruction has a line of its own. */
#ifndef TOOLS_COMPILERS_IR_H
#define TOOLS_COMPILERS_IR_H

#include "base/scanner.h"

/* The arguments of "%.*s" for a word. */
#define IR_TEXT(word) (int)((word).end - (word).start), (word).start

/* A kernel's metadata numbers the address spaces as SPIR does, whatever the target. */
enum {
    IR_PRIVATE_SPACE = 0,
    IR_GLOBAL_SPACE = 1,
    IR_CONSTANT_SPACE = 2,
    IR_LOCAL_SPACE = 3
};

/* Takes the next line without its end, or returns false at the text's NUL. */
bool ir_next_line(kn_word *line, const char **at);

bool ir_starts_with(kn_word text, const char *start);

/* Returns the first place of the part outside quotes, or NULL. */
const char *ir_find(kn_word text, const char *part);

/* Returns the end of the token that starts here: a name with its sigil, a word, a number, a string, all that a bracket
 * encloses, or else one character. */
const char *ir_token_end(const char *at);

/* Takes the text up to the next comma that no bracket encloses, without blanks before it. It returns false if the list
 * is empty. */
bool ir_next_operand(kn_word *operand, kn_word *list);

/* Returns the type that the text starts with. */
kn_word ir_type_at(const char *at);

/* Finds the items of a metadata node that a definition names, as in `!kernel_arg_type !6` and `!6 = !{`. */
const char *ir_find_node(const char *text, const char *definition, const char *name);

/* Copies an item, `i32 N` or `!"text"`, and moves past it. It gives false if there is none. */
bool ir_take_item(char *item, size_t capacity, const char **at);

#endif
