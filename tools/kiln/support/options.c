#include "options.h"

#include "base/number.h"
#include "os/tool.h"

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

static int take_number(const char *command, const char *name, double *number, const char *value)
{
    if (!cli_parse_numbers(number, 1, value))
        return cli_usage_error(command, "%s takes a number, not \"%s\"", name, value);
    return CLI_PROCEED;
}

static int take_word(const char *command, const cli_option *option, const char *value)
{
    *option->integer = 0;
    for (const char *word = option->words; *word; ++*option->integer) {
        size_t length = strcspn(word, "|");
        if (strlen(value) == length && strncmp(word, value, length) == 0)
            return CLI_PROCEED;
        word += length + (word[length] == '|');
    }
    return cli_usage_error(command, "%s takes %s, not \"%s\"", option->name, option->words, value);
}

static int take_value(const char *command, const cli_option *option, const char *value)
{
    if (option->text)
        *option->text = value;
    if (option->list)
        kn_bytes_append(option->list, &value, sizeof value);
    if (option->number)
        return take_number(command, option->name, option->number, value);
    if (option->words)
        return take_word(command, option, value);
    if (option->integer && !(kn_parse_integer(option->integer, value, value + strlen(value)) &&
                             *option->integer >= option->least && *option->integer <= option->most))
        return cli_usage_error(command, "%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"",
                               option->name, option->least, option->most, value);
    return CLI_PROCEED;
}

/* `words` starts with the option itself. */
static int take_keyed(const char *command, const cli_option *option, const char **words)
{
    cli_keyed_number item = {words[0] + strlen(option->name), 0};
    int outcome = take_number(command, words[0], &item.number, words[1]);
    kn_bytes_append(option->keyed, &item, sizeof item);
    return outcome;
}

static int take_pair(const char *command, const cli_option *option, const char **words)
{
    if (!cli_parse_numbers(&option->pair[0], 1, words[1]) || !cli_parse_numbers(&option->pair[1], 1, words[2]))
        return cli_usage_error(command, "%s takes two numbers, not \"%s %s\"", option->name, words[1], words[2]);
    return CLI_PROCEED;
}

/* The option's name is the first `length` characters of the word, unless a list's value or a key is joined to it. */
static const cli_option *find_option(const cli_option *table, const char *word, size_t length)
{
    for (const cli_option *option = table; option; option = option->name ? option + 1 : option->more)
        if (option->name && (strlen(option->name) == length || option->list || option->keyed) &&
            strncmp(option->name, word, strlen(option->name)) == 0)
            return option;
    return NULL;
}

/* Takes "--name value" and "--name=value". */
static int take_option(const cli_syntax *syntax, const cli_args *args, size_t *at)
{
    const char **words = args->words + *at;
    const char *word = words[0];
    size_t length = word[1] == '-' ? strcspn(word, "=") : strlen(word);
    const cli_option *option = find_option(syntax->options, word, length);
    if (!option)
        return cli_usage_error(syntax->name, "there is no option %s", word);
    if (option->flag) {
        *option->flag = true;
        return word[length] ? cli_usage_error(syntax->name, "%s takes no value", option->name) : CLI_PROCEED;
    }
    if (option->list && word[strlen(option->name)])
        return take_value(syntax->name, option, word + strlen(option->name));
    if (word[length])
        return take_value(syntax->name, option, word + length + 1);
    *at += option->pair ? 2 : 1;
    if (*at >= args->count)
        return cli_usage_error(syntax->name, "%s needs %s", word, option->pair ? "two values" : "a value");
    if (option->pair)
        return take_pair(syntax->name, option, words);
    return option->keyed ? take_keyed(syntax->name, option, words) : take_value(syntax->name, option, words[1]);
}

int cli_parse(cli_syntax syntax, cli_args *args)
{
    const cli_args all = *args;
    if (all.count == 0 && syntax.least_operands > 0) {
        fputs(syntax.help, stderr);
        return EXIT_USAGE;
    }
    args->count = 0;
    bool options_ended = false;
    for (size_t at = 0; at < all.count; at++) {
        const char *word = all.words[at];
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            if (args->count == syntax.most_operands)
                return cli_usage_error(syntax.name, "\"%s\" is one argument too many", word);
            args->words[args->count++] = word;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--help") == 0 || (all.count == 1 && strcmp(word, "-h") == 0)) {
            fputs(syntax.help, stdout);
            return EXIT_SUCCESS;
        } else {
            CLI_TRY(take_option(&syntax, &all, &at));
        }
    }
    if (args->count < syntax.least_operands)
        return cli_usage_error(syntax.name, "an argument is missing\n%.*s", (int)strcspn(syntax.help, "\n"),
                               syntax.help);
    return CLI_PROCEED;
}

bool cli_parse_numbers(double *values, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++) {
        const char *end = text + strcspn(text, ",");
        bool is_last = i + 1 == count;
        if (!kn_parse_double(&values[i], text + strspn(text, " "), end) || !isfinite(values[i]) || !*end != is_last)
            return false;
        text = end + 1;
    }
    return true;
}

size_t cli_parse_integers(int64_t *values, size_t capacity, const char *text, int64_t least, int64_t most)
{
    for (size_t i = 0; i < capacity; i++) {
        const char *end = text + strcspn(text, ",");
        if (!kn_parse_integer(&values[i], text + strspn(text, " "), end) || values[i] < least || values[i] > most)
            return 0;
        if (!*end)
            return i + 1;
        text = end + 1;
    }
    return 0;
}

kiln_status cli_list_end(const char *const **texts, kn_bytes *list)
{
    kn_bytes_append(list, &(const char *){NULL}, sizeof(char *));
    *texts = (void *)list->data;
    return kn_bytes_status(list);
}

int cli_dispatch(const char *parent, const char *help, const cli_command *commands, const cli_args *args)
{
    if (args->count == 0) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    const char *name = args->words[0];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        fputs(help, stdout);
        return EXIT_SUCCESS;
    }
    for (; commands->name; commands++)
        if (strcmp(commands->name, name) == 0)
            return commands->run(&(cli_args){args->words + 1, args->count - 1});
    return cli_usage_error(parent, "there is no command \"%s\"", name);
}

int cli_main(int (*command)(cli_args *args), int argc, char **argv)
{
    kn_survive_file_limit();
    int exit_status = command(&(cli_args){(void *)(argv + 1), argc > 0 ? (size_t)argc - 1 : 0});
    if (exit_status != EXIT_SUCCESS || (fflush(stdout) == 0 && !ferror(stdout)))
        return exit_status;
    perror("kiln: cannot write standard output");
    return EXIT_FAILURE;
}
