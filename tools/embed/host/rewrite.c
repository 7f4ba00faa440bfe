/* Printing a module in a form that a processor can run.
 *
 * - Every name gets a prefix and becomes internal, so that none clashes with the C library's or an application's.
 * - A kernel becomes an ordinary function. It and the functions that need the work-item take that as a last parameter.
 * - A `local` variable, which clang makes one static variable, is found through the work-item.
 * - An integer division cannot trap.
 * - A value that was never set, or that a conversion could not hold, does not make the code around it undefined. GPU
 *   kernels often compute with one and discard the result.
 * - No load or store counts on more alignment than wrapped memory has. */
#include "operands.h"

#include "base/arith.h"

#include <string.h>

enum {
    MOST_ALIGNMENT = 4,
    FIRST_SLOT =
        sizeof(uint64_t[4]) / sizeof(uint64_t) /* The locals' addresses follow the four words of a host_item. */
};

/* Prints the text with its alignments lowered. */
static void print_unaligned(embed_rewriting *state, kn_bytes *out, kn_word text)
{
    static const char word[] = " align ";
    kn_bytes lowered = {0};
    for (const char *found; (found = ir_find(text, word));) {
        char *end = NULL;
        unsigned long alignment = strtoul(found + strlen(word), &end, 10);
        embed_append(&lowered, text.start, found);
        kn_bytes_print(&lowered, "%s%lu", word, KN_MIN(alignment, MOST_ALIGNMENT));
        text.start = end;
    }
    embed_append(&lowered, text.start, text.end);
    if (!lowered.failed)
        embed_print_tokens(state, out, (kn_word){lowered.data, lowered.data + lowered.size});
    out->failed |= lowered.failed;
    free(lowered.data);
}

/* The divisor becomes 1 where it was 0, and where the least integer would be divided by -1. */
static void print_division(embed_rewriting *state, kn_word line, kn_word opcode)
{
    kn_word type = ir_type_at(opcode.end + (ir_starts_with((kn_word){opcode.end, line.end}, " exact ") ? 7 : 1));
    kn_bytes operands = {0};
    embed_print_tokens(state, &operands, (kn_word){type.end, line.end});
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

/* LLVM 14 cannot vectorise a scalar `freeze`, so there a constant that is out of range may give different values at
 * different uses. OpenCL leaves the value open in any case. */
static void print_conversion(embed_rewriting *state, kn_word line, kn_word opcode)
{
    const char *type = ir_find(line, " to ");
    for (const char *later; (later = ir_find((kn_word){type + 1, line.end}, " to "));)
        type = later;
    type += strlen(" to ");
    if (*type != '<' && !state->module->has_opaque_pointers) {
        embed_print_tokens(state, &state->body, line);
        return;
    }
    unsigned n = state->values++;
    kn_bytes_print(&state->body, "  %%kiln.%u = ", n);
    embed_print_tokens(state, &state->body, (kn_word){opcode.start, line.end});
    kn_bytes_print(&state->body, "\n%.*sfreeze %.*s %%kiln.%u", IR_TEXT(((kn_word){line.start, opcode.start})),
                   IR_TEXT(ir_type_at(type)), n);
}

static void print_instruction(embed_rewriting *state, kn_word line)
{
    static const char *const divisions[] = {"sdiv", "udiv", "srem", "urem", NULL};
    const char *start = line.start + strspn(line.start, " ");
    if (*start == '%' && ir_starts_with((kn_word){ir_token_end(start), line.end}, " = "))
        start = ir_token_end(start) + strlen(" = ");
    const kn_word opcode = {start, ir_token_end(start)};
    bool is_access = kn_word_is(opcode, "load") || kn_word_is(opcode, "store") || ir_find(line, "@llvm.mem");
    if (embed_is_one_of(opcode, divisions))
        print_division(state, line, opcode);
    else if (kn_word_is(opcode, "fptosi") || kn_word_is(opcode, "fptoui"))
        print_conversion(state, line, opcode);
    else if (is_access && !ir_find(line, " atomic ") && !ir_find(line, "!nontemporal"))
        print_unaligned(state, &state->body, line);
    else
        embed_print_tokens(state, &state->body, line);
    kn_bytes_append(&state->body, "\n", 1);
}

/* Prints `internal`, and then what follows the linkage and the visibility that the text starts with. */
static void print_internal(embed_rewriting *state, kn_word text)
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
    while (embed_is_one_of((kn_word){text.start, ir_token_end(text.start)}, linkages))
        text.start = ir_token_end(text.start) + 1;
    kn_bytes_print(state->out, "internal ");
    embed_print_tokens(state, state->out, text);
}

/* A kernel's pointers promise no alignment. `restrict` must not let a load pass a barrier, since what another work-item
 * writes is not based on this one's pointer. */
static void print_parameters_with_item(embed_rewriting *state, const embed_symbol *function)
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
                embed_append(&kept, token.start, token.end);
        }
        kn_bytes_append(&kept, ",", list.start < list.end);
    }
    if (!kept.failed)
        embed_print_with_item(state, state->out, (kn_word){kept.data, kept.data + kept.size},
                              embed_count_fixed(function), EMBED_ITEM_PARAMETER);
    state->out->failed |= kept.failed;
    free(kept.data);
}

/* Only a function that is inlined lets the optimiser keep the work-item in registers. */
static void print_head(embed_rewriting *state, const embed_symbol *function)
{
    kn_bytes_print(state->out, "define ");
    print_internal(state, (kn_word){function->line.start + strlen("define "), function->name.start});
    if (!function->takes_item) {
        embed_print_tokens(state, state->out, (kn_word){function->name.start, function->line.end});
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
static const char *print_function(embed_rewriting *state, const embed_symbol *function)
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

static void print_variable(embed_rewriting *state, kn_word line)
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

static void print_lines(embed_rewriting *state)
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
            embed_print_tokens(state, state->out, line);
            kn_bytes_append(state->out, "\n", 1);
        }
    }
}

void embed_print_module(kn_bytes *out, const embed_module *module)
{
    embed_rewriting state = {.module = module, .out = out};
    print_lines(&state);
    out->failed |= state.body.failed || state.hoisted.failed;
    free(state.body.data);
    free(state.hoisted.data);
}
