/* Printing a module in a form that a processor can run.
 *
 * - Every name gets a prefix and becomes internal, so that none clashes with the C library's or an application's.
 * - A kernel becomes an ordinary function. It and the functions that need the work-item take that as a last parameter.
 * - A `local` variable, which clang makes one static variable, is found through the work-item.
 * - An integer division cannot trap.
 * - No load or store counts on more alignment than wrapped memory has. */
#include "module.h"

#include "base/arith.h"

#include <string.h>

enum {
    MOST_ALIGNMENT = 4,
    FIRST_SLOT =
        sizeof(uint64_t[4]) / sizeof(uint64_t) /* The locals' addresses follow the four words of a host_item. */
};

#define ITEM_PARAMETER "i8* %kiln.item"

typedef struct rewriting {
    const embed_module *module;
    kn_bytes *out;
    kn_bytes body;    /* The instructions of the current function. */
    kn_bytes hoisted; /* Instructions that go before those. */
    unsigned values;  /* This numbers the values that the rewriting adds. */
} rewriting;

static void append(kn_bytes *out, const char *start, const char *end)
{
    kn_bytes_append(out, start, (size_t)(end - start));
}

static bool is_one_of(kn_word word, const char *const *list)
{
    while (*list && !kn_word_is(word, *list))
        list++;
    return *list != NULL;
}

void embed_print_name(kn_bytes *out, kn_word name)
{
    if (ir_starts_with(name, EMBED_C_PREFIX)) {
        kn_bytes_append(out, "@", 1);
        name.start += strlen(EMBED_C_PREFIX);
    } else if (!ir_starts_with(name, "@llvm.")) {
        bool is_quoted = name.start[1] == '"';
        kn_bytes_print(out, is_quoted ? "@\"cl." : "@cl.");
        name.start += 1 + is_quoted;
    }
    append(out, name.start, name.end);
}

static bool names_local(const embed_module *module, kn_word text)
{
    for (const char *name; module->local_count > 0 && (name = ir_find(text, "@"));) {
        text.start = ir_token_end(name);
        const embed_symbol *symbol = embed_module_find(module, (kn_word){name, text.start});
        if (symbol && symbol->type.start)
            return true;
    }
    return false;
}

/* Returns the parenthesis of a constant expression that starts with this word, such as `getelementptr inbounds (`. */
static const char *find_expression(kn_word word)
{
    static const char *const flags[] = {"inbounds", "nuw", "nsw", "nusw", "exact", "eq",  "ne",  "ugt",
                                        "uge",      "ult", "ule", "sgt",  "sge",   "slt", "sle", NULL};
    do {
        if (*word.end != ' ')
            return NULL;
        word = (kn_word){word.end + 1, ir_token_end(word.end + 1)};
    } while (is_one_of(word, flags));
    return *word.start == '(' ? word.start : NULL;
}

/* NOLINTBEGIN(misc-no-recursion): expressions nest */
static void print_tokens(rewriting *state, kn_bytes *out, kn_word text);

/* The address of a local variable is no constant, so an expression with one becomes an instruction. Those are spelt
 * alike, except that a binary instruction names its type only once. */
static void hoist_expression(rewriting *state, kn_bytes *out, kn_word opcode, const char *parenthesis)
{
    kn_word operands = {parenthesis + 1, ir_token_end(parenthesis) - 1};
    kn_bytes instruction = {0};
    append(&instruction, opcode.start, parenthesis);
    kn_word first;
    kn_word second;
    kn_word rest = operands;
    if (!kn_word_is(opcode, "getelementptr") && ir_next_operand(&first, &rest) && ir_next_operand(&second, &rest) &&
        rest.start == rest.end) {
        print_tokens(state, &instruction, (kn_word){first.start, first.end + 1});
        operands.start = ir_type_at(second.start).end;
    }
    print_tokens(state, &instruction, operands);
    kn_bytes_print(&state->hoisted, "  %%kiln.%u = %s\n", state->values, instruction.failed ? "" : instruction.data);
    kn_bytes_print(out, "%%kiln.%u", state->values++);
    out->failed |= instruction.failed;
    free(instruction.data);
}

/* Prints a list of arguments or of parameters with the work-item added, before any variadic ones. `fixed` counts those
 * that come before it. */
static void print_with_item(rewriting *state, kn_bytes *out, kn_word list, size_t fixed, const char *item)
{
    kn_word operand;
    kn_bytes_append(out, "(", 1);
    for (; fixed > 0 && ir_next_operand(&operand, &list); fixed--) {
        print_tokens(state, out, operand);
        kn_bytes_append(out, ", ", 2);
    }
    kn_bytes_print(out, "%s%s", item, list.start < list.end ? "," : "");
    print_tokens(state, out, list);
    kn_bytes_append(out, ")", 1);
}

static size_t count_fixed(const embed_symbol *function)
{
    size_t count = 0;
    kn_word parameter;
    for (kn_word list = embed_parameters_of(function); ir_next_operand(&parameter, &list);)
        count += !kn_word_is(parameter, "...");
    return count;
}

static const embed_symbol *taker_of_item(const embed_module *module, const char *name)
{
    const embed_symbol *symbol = *name == '@' ? embed_module_find(module, (kn_word){name, ir_token_end(name)}) : NULL;
    return symbol && symbol->takes_item ? symbol : NULL;
}

/* Returns the end of what it has printed. */
static const char *print_global(rewriting *state, kn_bytes *out, kn_word name)
{
    const embed_symbol *symbol = embed_module_find(state->module, name);
    if (symbol && symbol->type.start) {
        kn_bytes_print(out, "%%kiln.local.%zu", symbol->slot);
        return name.end;
    }
    embed_print_name(out, name);
    if (!symbol || !symbol->takes_item || *name.end != '(')
        return name.end;
    const char *end = ir_token_end(name.end);
    print_with_item(state, out, (kn_word){name.end + 1, end - 1}, count_fixed(symbol), ITEM_PARAMETER);
    /* The call's own attributes may say that it reads no memory. */
    return ir_starts_with((kn_word){end, end + 2}, " #") ? ir_token_end(end + 2) : end;
}

static void print_tokens(rewriting *state, kn_bytes *out, kn_word text)
{
    static const char *const dropped[] = {"spir_kernel", "spir_func", NULL};
    for (kn_word token = {text.start, text.start}; (token.start = token.end) < text.end;) {
        token.end = ir_token_end(token.start);
        const char *expression = *token.start >= 'a' && *token.start <= 'z' ? find_expression(token) : NULL;
        const embed_symbol *variadic =
            *token.start == '(' && *token.end == ' ' ? taker_of_item(state->module, token.end + 1) : NULL;
        if (*token.start == '@') {
            token.end = print_global(state, out, token);
        } else if (expression && names_local(state->module, (kn_word){expression, ir_token_end(expression)})) {
            hoist_expression(state, out, token, expression);
            token.end = ir_token_end(expression);
        } else if (variadic) {
            print_with_item(state, out, (kn_word){token.start + 1, token.end - 1}, count_fixed(variadic), "i8*");
        } else if (strchr("([{<", *token.start)) {
            token.end = token.start + 1;
            append(out, token.start, token.end);
        } else if (kn_word_is(token, "convergent")) {
            kn_bytes_print(out,
                           "nounwind"); /* This is true of all OpenCL C, and a list of attributes may not be empty. */
        } else if (!is_one_of(token, dropped)) {
            append(out, token.start, token.end);
        }
    }
}
/* NOLINTEND(misc-no-recursion) */

/* Prints the text with its alignments lowered. */
static void print_unaligned(rewriting *state, kn_bytes *out, kn_word text)
{
    static const char word[] = " align ";
    kn_bytes lowered = {0};
    for (const char *found; (found = ir_find(text, word));) {
        char *end = NULL;
        unsigned long alignment = strtoul(found + strlen(word), &end, 10);
        append(&lowered, text.start, found);
        kn_bytes_print(&lowered, "%s%lu", word, KN_MIN(alignment, MOST_ALIGNMENT));
        text.start = end;
    }
    append(&lowered, text.start, text.end);
    if (!lowered.failed)
        print_tokens(state, out, (kn_word){lowered.data, lowered.data + lowered.size});
    out->failed |= lowered.failed;
    free(lowered.data);
}

/* The divisor becomes 1 where it was 0, and where the least integer would be divided by -1. */
static void print_division(rewriting *state, kn_word line, kn_word opcode)
{
    kn_word type = ir_type_at(opcode.end + (ir_starts_with((kn_word){opcode.end, line.end}, " exact ") ? 7 : 1));
    kn_bytes operands = {0};
    print_tokens(state, &operands, (kn_word){type.end, line.end});
    kn_word list = {operands.data, operands.data + operands.size};
    kn_word a;
    kn_word b;
    kn_bytes *out = &state->body;
    out->failed |= operands.failed;
    if (!operands.failed && ir_next_operand(&a, &list) && ir_next_operand(&b, &list)) {
        char flags[32] = "i1";
        if (*type.start == '<')
            snprintf(flags, sizeof flags, "<%lu x i1>", strtoul(type.start + 1, NULL, 10));
        unsigned n = state->values++;
        kn_bytes_print(out, "  %%kiln.%u.b = freeze %.*s %.*s\n", n, IR_TEXT(type), IR_TEXT(b));
        kn_bytes_print(out, "  %%kiln.%u.zero = icmp eq %.*s %%kiln.%u.b, zeroinitializer\n", n, IR_TEXT(type), n);
        const char *trap = "zero";
        if (*opcode.start == 's') {
            kn_bytes_print(out, "  %%kiln.%u.a = sub %.*s zeroinitializer, %.*s\n", n, IR_TEXT(type), IR_TEXT(a));
            kn_bytes_print(out, "  %%kiln.%u.least = icmp eq %.*s %%kiln.%u.a, %.*s\n", n, IR_TEXT(type), n,
                           IR_TEXT(a));
            kn_bytes_print(out, "  %%kiln.%u.true = icmp eq %s zeroinitializer, zeroinitializer\n", n, flags);
            kn_bytes_print(out, "  %%kiln.%u.ones = sext %s %%kiln.%u.true to %.*s\n", n, flags, n, IR_TEXT(type));
            kn_bytes_print(out, "  %%kiln.%u.minus = icmp eq %.*s %%kiln.%u.b, %%kiln.%u.ones\n", n, IR_TEXT(type), n,
                           n);
            kn_bytes_print(out, "  %%kiln.%u.over = and %s %%kiln.%u.least, %%kiln.%u.minus\n", n, flags, n, n);
            kn_bytes_print(out, "  %%kiln.%u.trap = or %s %%kiln.%u.zero, %%kiln.%u.over\n", n, flags, n, n);
            trap = "trap";
        }
        kn_bytes_print(out, "  %%kiln.%u.one = zext %s %%kiln.%u.%s to %.*s\n", n, flags, n, trap, IR_TEXT(type));
        kn_bytes_print(out, "  %%kiln.%u = select %s %%kiln.%u.%s, %.*s %%kiln.%u.one, %.*s %%kiln.%u.b\n", n, flags, n,
                       trap, IR_TEXT(type), n, IR_TEXT(type), n);
        kn_bytes_print(out, "%.*s %.*s, %%kiln.%u", (int)(type.end - line.start), line.start, IR_TEXT(a), n);
    }
    free(operands.data);
}

static void print_instruction(rewriting *state, kn_word line)
{
    static const char *const divisions[] = {"sdiv", "udiv", "srem", "urem", NULL};
    const char *start = line.start + strspn(line.start, " ");
    if (*start == '%' && ir_starts_with((kn_word){ir_token_end(start), line.end}, " = "))
        start = ir_token_end(start) + strlen(" = ");
    const kn_word opcode = {start, ir_token_end(start)};
    bool is_access = kn_word_is(opcode, "load") || kn_word_is(opcode, "store") || ir_find(line, "@llvm.mem");
    if (is_one_of(opcode, divisions))
        print_division(state, line, opcode);
    else if (is_access && !ir_find(line, " atomic ") && !ir_find(line, "!nontemporal"))
        print_unaligned(state, &state->body, line);
    else
        print_tokens(state, &state->body, line);
    kn_bytes_append(&state->body, "\n", 1);
}

/* Prints `internal`, and then what follows the linkage and the visibility that the text starts with. */
static void print_internal(rewriting *state, kn_word text)
{
    static const char *const linkages[] = {"private",
                                           "internal",
                                           "available_externally",
                                           "linkonce",
                                           "linkonce_odr",
                                           "weak_odr",
                                           "weak",
                                           "dso_local",
                                           "hidden",
                                           "protected",
                                           NULL};
    while (is_one_of((kn_word){text.start, ir_token_end(text.start)}, linkages))
        text.start = ir_token_end(text.start) + 1;
    kn_bytes_print(state->out, "internal ");
    print_tokens(state, state->out, text);
}

/* A kernel's pointers promise no alignment. `restrict` must not let a load pass a barrier, since what another work-item
 * writes is not based on this one's pointer. */
static void print_parameters_with_item(rewriting *state, const embed_symbol *function)
{
    kn_bytes kept = {0};
    kn_word parameter;
    kn_bytes_append(&kept, "", 0);
    for (kn_word list = embed_parameters_of(function); ir_next_operand(&parameter, &list);) {
        bool is_struct = ir_find(parameter, " byval(") != NULL;
        for (kn_word token = {parameter.start, parameter.start}; (token.start = token.end) < parameter.end;) {
            token.end = ir_token_end(token.start);
            if (kn_word_is(token, "align") && function->is_kernel && !is_struct)
                token.end = ir_token_end(token.end + 1);
            else if (!kn_word_is(token, "noalias") || !function->has_barrier)
                append(&kept, token.start, token.end);
        }
        kn_bytes_append(&kept, ",", list.start < list.end);
    }
    if (!kept.failed)
        print_with_item(state, state->out, (kn_word){kept.data, kept.data + kept.size}, count_fixed(function),
                        ITEM_PARAMETER);
    state->out->failed |= kept.failed;
    free(kept.data);
}

/* Only a function that is inlined lets the optimiser keep the work-item in registers. */
static void print_head(rewriting *state, const embed_symbol *function)
{
    kn_bytes_print(state->out, "define ");
    print_internal(state, (kn_word){function->line.start + strlen("define "), function->name.start});
    if (!function->takes_item) {
        print_tokens(state, state->out, (kn_word){function->name.start, function->line.end});
        kn_bytes_append(state->out, "\n", 1);
        return;
    }
    embed_print_name(state->out, function->name);
    print_parameters_with_item(state, function);
    kn_bytes_print(state->out, " alwaysinline nounwind %.*s {\n",
                   IR_TEXT(embed_target_attributes(state->module, function)));
}

static void print_local_address(kn_bytes *out, const embed_symbol *local)
{
    size_t n = local->slot;
    kn_bytes_print(out, "  %%kiln.slots.%zu = bitcast i8* %%kiln.item to i8**\n", n);
    kn_bytes_print(out, "  %%kiln.slot.%zu = getelementptr i8*, i8** %%kiln.slots.%zu, i64 %zu\n", n, n,
                   FIRST_SLOT + n);
    kn_bytes_print(out, "  %%kiln.address.%zu = load i8*, i8** %%kiln.slot.%zu\n", n, n);
    kn_bytes_print(out, "  %%kiln.local.%zu = bitcast i8* %%kiln.address.%zu to %.*s%s\n", n, n, IR_TEXT(local->type),
                   kn_word_is(local->type, "ptr") ? "" : "*");
}

/* Returns the line after the function. */
static const char *print_function(rewriting *state, const embed_symbol *function)
{
    print_head(state, function);
    state->body.size = state->hoisted.size = 0;
    kn_word line;
    const char *at = function->body;
    if (*at != ' ' && ir_next_line(&line, &at)) /* A debug build of clang labels the first block. */
        kn_bytes_print(state->out, "%.*s\n", IR_TEXT(line));
    while (ir_next_line(&line, &at) && *line.start != '}')
        print_instruction(state, line);
    embed_symbol *const *uses = (void *)function->uses.data;
    for (size_t i = 0; i < function->uses.size / sizeof(embed_symbol *); i++)
        if (uses[i]->type.start)
            print_local_address(state->out, uses[i]);
    if (state->hoisted.size > 0)
        kn_bytes_append(state->out, state->hoisted.data, state->hoisted.size);
    kn_bytes_append(state->out, state->body.data, state->body.size);
    kn_bytes_print(state->out, "}\n");
    return at;
}

static void print_item_function(kn_bytes *out, const embed_module *module, const embed_symbol *declared)
{
    const char *named = ir_find(declared->line, "%");
    const kn_word type = module->has_opaque_pointers || !named ? ir_type_at("i8*") : ir_type_at(named);
    kn_bytes_print(out, "define internal %.*s ", IR_TEXT(type));
    embed_print_name(out, declared->name);
    kn_bytes_print(out, "(i8* %%item) alwaysinline {\n  %%typed = bitcast i8* %%item to %.*s\n  ret %.*s %%typed\n}\n",
                   IR_TEXT(type), IR_TEXT(type));
}

static void print_variable(rewriting *state, kn_word line)
{
    const kn_word name = {line.start, ir_token_end(line.start)};
    const kn_word rest = {name.end + strlen(" = "), line.end};
    if (ir_starts_with(name, "@llvm."))
        return; /* These only keep unused symbols, or annotate them. */
    embed_print_name(state->out, name);
    kn_bytes_print(state->out, " = ");
    print_internal(state, rest);
    kn_bytes_append(state->out, "\n", 1);
}

static void print_lines(rewriting *state)
{
    kn_word line;
    for (const char *at = state->module->text; ir_next_line(&line, &at);) {
        const char *name = *line.start == '@' || *line.start == 'd' ? ir_find(line, "@") : NULL;
        const embed_symbol *symbol =
            name ? embed_module_find(state->module, (kn_word){name, ir_token_end(name)}) : NULL;
        if (symbol && symbol->body && !symbol->is_reached) {
            while (ir_next_line(&line, &at) && *line.start != '}')
                continue;
        } else if (symbol && symbol->body) {
            at = print_function(state, symbol);
        } else if (symbol && symbol->has_barrier) {
            embed_print_barrier(state->out);
        } else if (symbol && symbol->takes_item) {
            print_item_function(state->out, state->module, symbol);
        } else if (*line.start == '@' && !symbol) {
            print_variable(state, line);
        } else if (*line.start != ';' && !(symbol && symbol->type.start)) {
            print_tokens(state, state->out, line);
            kn_bytes_append(state->out, "\n", 1);
        }
    }
}

void embed_print_module(kn_bytes *out, const embed_module *module)
{
    rewriting state = {.module = module, .out = out};
    print_lines(&state);
    out->failed |= state.body.failed || state.hoisted.failed;
    free(state.body.data);
    free(state.hoisted.data);
}
