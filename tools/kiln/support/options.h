/* Parsing commands and their options. */
#ifndef CLI_SUPPORT_OPTIONS_H
#define CLI_SUPPORT_OPTIONS_H

#include "base/memory.h"

enum {
    EXIT_USAGE = 2,
    CLI_PROCEED = -1 /* This is not an exit status. It means that the arguments are good. */
};

/* Returns the call's exit status from the calling function, unless the call gives CLI_PROCEED. */
#define CLI_TRY(call)                   \
    do {                                \
        int cli_outcome = (call);       \
        if (cli_outcome != CLI_PROCEED) \
            return cli_outcome;         \
    } while (0)

/* The value of an option with a key in its name: -w1 5 gives the key "1" and the number 5. */
typedef struct cli_keyed_number {
    const char *key;
    double number;
} cli_keyed_number;

/* Exactly one of the pointers from `flag` to `integer` is set. It says what the option takes, and gets the value. */
typedef struct cli_option {
    const char *name;
    bool *flag;
    const char **text;
    kn_bytes *list;  /* Each use appends its text, which may be joined to the name, as in -Iinclude. */
    kn_bytes *keyed; /* Each use appends a cli_keyed_number. */
    double *number;
    double *pair; /* The option takes two numbers, as two arguments. */
    int64_t *integer;
    int64_t least; /* The range of an integer. */
    int64_t most;
    const char *words;             /* With "a|b", the integer is given as a word: a for 0, b for 1. */
    const struct cli_option *more; /* The entry that ends a table may name a table that continues it. */
} cli_option;

typedef struct cli_syntax {
    const char *name; /* The command, such as "svm train". */
    const char *help;
    const cli_option *options; /* The table ends with an entry that has no name. */
    size_t least_operands;
    size_t most_operands;
} cli_syntax;

/* The words that follow a command's name. They are those of argv, which parsing reorders. */
typedef struct cli_args {
    const char **words;
    size_t count;
} cli_args;

/* Takes the options out of the arguments, which leaves the operands. It gives CLI_PROCEED, or an exit status once it
 * has printed the help or an error. */
int cli_parse(cli_syntax syntax, cli_args *args);

/* Reads finite numbers with commas between them. It gives false unless there are exactly `count`. */
bool cli_parse_numbers(double *values, size_t count, const char *text);

/* Reads whole numbers with commas between them, and gives their count, or 0 for any error. */
size_t cli_parse_integers(int64_t *values, size_t capacity, const char *text, int64_t least, int64_t most);

/* Ends an option's list with NULL, and gives its start. */
kiln_status cli_list_end(const char *const **texts, kn_bytes *list);

/* Prints a usage error, and gives EXIT_USAGE. */
int cli_usage_error(const char *command, const char *format, ...) KN_PRINTF(2, 3);

typedef struct cli_command {
    const char *name;
    int (*run)(cli_args *args);
} cli_command;

/* Runs the command that the first argument names. `commands` ends with {0}. */
int cli_dispatch(const char *parent, const char *help, const cli_command *commands, const cli_args *args);

/* Runs a command as the whole program. It fails too if standard output could not be written. */
int cli_main(int (*command)(cli_args *args), int argc, char **argv);

#endif
