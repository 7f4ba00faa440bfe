#include "operands.h"

#include <string.h>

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
    embed_append(out, name.start, name.end);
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
    } while (embed_is_one_of(word, flags));
    return *word.start == '(' ? word.start : NULL;
}

/* NOLINTBEGIN(misc-no-recursion): expressions nest */

/* The address of a local variable is no constant, so an expression with one becomes an instruction. Those are spelt
 * alike, except that a binary instruction names its type only once. */
static void hoist_expression(embed_rewriting *state, kn_bytes *out, kn_word opcode, const char *parenthesis)
{
    kn_word operands = {parenthesis + 1, ir_token_end(parenthesis) - 1};
    kn_bytes instruction = {0};
    embed_append(&instruction, opcode.start, parenthesis);
    kn_word first;
    kn_word second;
    kn_word rest = operands;
    if (!kn_word_is(opcode, "getelementptr") && ir_next_operand(&first, &rest) && ir_next_operand(&second, &rest) &&
        rest.start == rest.end) {
        embed_print_tokens(state, &instruction, (kn_word){first.start, first.end + 1});
        operands.start = ir_type_at(second.start).end;
    }
    embed_print_tokens(state, &instruction, operands);
    kn_bytes_print(&state->hoisted, "  %%kiln.%u = %s\n", state->values, instruction.failed ? "" : instruction.data);
    kn_bytes_print(out, "%%kiln.%u", state->values++);
    out->failed |= instruction.failed;
    free(instruction.data);
}

static void hoist_vector(embed_rewriting *state, kn_bytes *out, kn_word vector)
{
    const kn_word all = {vector.start + 1, vector.end - 1};
    kn_word lane;
    unsigned count = 0;
    for (kn_word list = all; ir_next_operand(&lane, &list);)
        count++;
    char built[32] = "undef";
    unsigned index = 0;
    for (kn_word list = all; ir_next_operand(&lane, &list); index++) {
        kn_bytes value = {0};
        embed_print_tokens(state, &value, lane);
        kn_bytes_print(&state->hoisted, "  %%kiln.%u = insertelement <%u x %.*s> %s, %s, i32 %u\n", state->values,
                       count, IR_TEXT(ir_type_at(lane.start)), built, value.failed ? "" : value.data, index);
        snprintf(built, sizeof built, "%%kiln.%u", state->values++);
        out->failed |= value.failed;
        free(value.data);
    }
    kn_bytes_print(out, "%s", built);
}

void embed_print_with_item(embed_rewriting *state, kn_bytes *out, kn_word list, size_t fixed, const char *item)
{
    kn_word operand;
    kn_bytes_append(out, "(", 1);
    for (; fixed > 0 && ir_next_operand(&operand, &list); fixed--) {
        embed_print_tokens(state, out, operand);
        kn_bytes_append(out, ", ", 2);
    }
    kn_bytes_print(out, "%s%s", item, list.start < list.end ? "," : "");
    embed_print_tokens(state, out, list);
    kn_bytes_append(out, ")", 1);
}

size_t embed_count_fixed(const embed_symbol *function)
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
static const char *print_global(embed_rewriting *state, kn_bytes *out, kn_word name)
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
    embed_print_with_item(state, out, (kn_word){name.end + 1, end - 1}, embed_count_fixed(symbol),
                          EMBED_ITEM_PARAMETER);
    /* The call's own attributes may say that it reads no memory. */
    return ir_starts_with((kn_word){end, end + 2}, " #") ? ir_token_end(end + 2) : end;
}

void embed_print_tokens(embed_rewriting *state, kn_bytes *out, kn_word text)
{
    static const char no_undef[] = ", !noundef !";
    static const char *const dropped[] = {"spir_kernel", "spir_func", "noundef", NULL};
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
        } else if (*token.start == '<' && names_local(state->module, token)) {
            hoist_vector(state, out, token);
        } else if (ir_starts_with((kn_word){token.start, text.end}, no_undef)) {
            token.end = ir_token_end(token.start + strlen(no_undef));
        } else if (variadic) {
            embed_print_with_item(state, out, (kn_word){token.start + 1, token.end - 1}, embed_count_fixed(variadic),
                                  "i8*");
        } else if (strchr("([{<", *token.start)) {
            token.end = token.start + 1;
            embed_append(out, token.start, token.end);
        } else if (kn_word_is(token, "convergent")) {
            kn_bytes_print(out,
                           "nounwind"); /* This is true of all OpenCL C, and a list of attributes may not be empty. */
        } else if (!embed_is_one_of(token, dropped)) {
            embed_append(out, token.start, token.end);
        }
    }
}
/* NOLINTEND(misc-no-recursion) */
