/* Subcommands and their options. */
#ifndef KILN_CLI_OPTIONS_H
#define KILN_CLI_OPTIONS_H

#include "base/memory.h"

enum {
    EXIT_USAGE = 2,
    CLI_PROCEED = -1 /* not an exit status: the arguments are good */
};

/* What -w1 5 gives. */
typedef struct cli_keyed_number {
    const char *key;
    double number;
} cli_keyed_number;

/* One of the pointers up to `integer` is set, and says what the option takes. */
typedef struct cli_option {
    const char *name;
    bool *flag;
    const char **text;
    kn_bytes *list;  /* of a text for each use, which may also be joined to the name, as in -Iinclude */
    kn_bytes *keyed; /* of a cli_keyed_number for each use */
    double *number;
    double *pair; /* two numbers, in two words */
    int64_t *integer;
    int64_t least; /* for an integer */
    int64_t most;
    const char *words;             /* such as "a|b", for an integer that is given as the word at that place */
    const struct cli_option *more; /* in the entry that ends a table: the table that it goes on with */
} cli_option;

typedef struct cli_syntax {
    const char *name; /* such as "svm train" */
    const char *help;
    const cli_option *options; /* ends with an entry that has no name */
    size_t least_operands;
    size_t most_operands;
} cli_syntax;

typedef struct cli_operands {
    const char *const *words; /* in argv, which is reordered */
    size_t count;
} cli_operands;

/* Reads argv from 1 on. Gives CLI_PROCEED, or the exit status once it has printed the help or the fault. */
int cli_parse(const cli_syntax *syntax, cli_operands *operands, int argc, char **argv);

/* Reads finite numbers with commas between them; false unless there are just `count`. */
bool cli_parse_numbers(double *values, size_t count, const char *text);

/* Reads whole numbers with commas between them, and gives their count; 0 for any fault. */
size_t cli_parse_integers(int64_t *values, size_t capacity, const char *text, int64_t least, int64_t most);

/* Ends an option's list with NULL, and gives its start. */
kiln_status cli_list_end(const char *const **texts, kn_bytes *list);

/* Prints a fault of usage, and gives EXIT_USAGE. */
int cli_usage_error(const char *command, const char *format, ...) KN_PRINTF(2, 3);

typedef struct cli_command {
    const char *name;
    int (*run)(int argc, char **argv);
} cli_command;

/* Runs the command that argv[1] names. `commands` ends with {0}. */
int cli_dispatch(const char *parent, const char *help, const cli_command *commands, int argc, char **argv);

#endif
