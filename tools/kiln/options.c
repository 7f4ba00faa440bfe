#include "options.h"

#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int cli_usage_error(const char *command, const char *format, ...)
{
    const char *space = *command ? " " : "";
    fprintf(stderr, "kiln%s%s: ", space, command);
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fprintf(stderr, "\nSee 'kiln%s%s --help'.\n", space, command);
    return EXIT_USAGE;
}

static int take_value(const char *command, const cli_option *option, const char *value)
{
    const char *end = value + strlen(value);
    if (option->text)
        *option->text = value;
    if (option->list)
        kn_bytes_append(option->list, &value, sizeof value);
    if (option->number && !(kn_parse_double(option->number, value, end) && isfinite(*option->number)))
        return cli_usage_error(command, "%s takes a number, not \"%s\"", option->name, value);
    if (option->integer && !(kn_parse_integer(option->integer, value, end) && *option->integer >= option->least &&
                             *option->integer <= option->most))
        return cli_usage_error(command, "%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                               option->name, option->least, option->most, value);
    return CLI_PROCEED;
}

/* Takes "--name value" and "--name=value". */
static int take_option(const cli_syntax *syntax, int *at, int argc, char **argv)
{
    const char *word = argv[*at];
    size_t length = word[1] == '-' ? strcspn(word, "=") : strlen(word);
    const cli_option *option = syntax->options;
    while (option->name && ((strlen(option->name) != length && !option->list) ||
                            strncmp(option->name, word, strlen(option->name)) != 0))
        option++;
    if (!option->name)
        return cli_usage_error(syntax->name, "there is no option %s", word);
    if (option->flag) {
        *option->flag = true;
        return word[length] ? cli_usage_error(syntax->name, "%s takes no value", option->name) : CLI_PROCEED;
    }
    if (option->list && word[strlen(option->name)])
        return take_value(syntax->name, option, word + strlen(option->name));
    if (word[length])
        return take_value(syntax->name, option, word + length + 1);
    if (++*at == argc)
        return cli_usage_error(syntax->name, "%s needs a value", option->name);
    return take_value(syntax->name, option, argv[*at]);
}

int cli_parse(const cli_syntax *syntax, cli_operands *operands, int argc, char **argv)
{
    *operands = (cli_operands){(const char *const *)argv + 1, 0};
    bool options_ended = false;
    for (int at = 1; at < argc; at++) {
        const char *word = argv[at];
        int outcome = CLI_PROCEED;
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            if (operands->count == syntax->most_operands)
                return cli_usage_error(syntax->name, "\"%s\" is one argument too many", word);
            argv[++operands->count] = argv[at];
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--help") == 0) {
            fputs(syntax->help, stdout);
            outcome = EXIT_SUCCESS;
        } else {
            outcome = take_option(syntax, &at, argc, argv);
        }
        if (outcome != CLI_PROCEED)
            return outcome;
    }
    if (operands->count < syntax->least_operands)
        return cli_usage_error(syntax->name, "an argument is missing\n%.*s", (int)strcspn(syntax->help, "\n"),
                               syntax->help);
    return CLI_PROCEED;
}

kiln_status cli_list_end(const char *const **texts, kn_bytes *list)
{
    kn_bytes_append(list, &(const char *){NULL}, sizeof(char *));
    *texts = (void *)list->data;
    return kn_bytes_status(list);
}

int cli_dispatch(const char *parent, const char *help, const cli_command *commands, int argc, char **argv)
{
    if (argc < 2) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        fputs(help, stdout);
        return EXIT_SUCCESS;
    }
    for (; commands->name; commands++)
        if (strcmp(commands->name, argv[1]) == 0)
            return commands->run(argc - 1, argv + 1);
    return cli_usage_error(parent, "there is no command \"%s\"", argv[1]);
}
