/* Finding the functions and the local variables of a module, and what each function needs. */
#include "module.h"

#include "base/arith.h"

#include <string.h>

static int compare_symbols(const void *a, const void *b)
{
    kn_word names[] = {((const embed_symbol *)a)->name, ((const embed_symbol *)b)->name};
    ptrdiff_t lengths[] = {names[0].end - names[0].start, names[1].end - names[1].start};
    int order = memcmp(names[0].start, names[1].start, (size_t)KN_MIN(lengths[0], lengths[1]));
    return order ? order : (lengths[0] > lengths[1]) - (lengths[0] < lengths[1]);
}

embed_symbol *embed_module_find(const embed_module *module, kn_word name)
{
    const embed_symbol wanted = {.name = name};
    return module->count ? bsearch(&wanted, module->symbols, module->count, sizeof wanted, compare_symbols) : NULL;
}

/* Only a `local` variable is a global with no initial value. */
static bool read_local(embed_symbol *symbol, kn_word line)
{
    static const char linkage[] = " = internal global ";
    if (*line.start != '@' || !ir_starts_with((kn_word){symbol->name.end, line.end}, linkage))
        return false;
    symbol->type = ir_type_at(symbol->name.end + strlen(linkage));
    const kn_word value = {symbol->type.end, line.end};
    return ir_starts_with(value, " undef") || ir_starts_with(value, " poison");
}

static bool read_symbol(embed_symbol *symbol, kn_word line, const char *next_line)
{
    bool is_defined = ir_starts_with(line, "define ");
    if (!is_defined && !ir_starts_with(line, "declare ") && *line.start != '@')
        return false;
    const char *name = ir_find(line, "@");
    *symbol = (embed_symbol){.name = {name, ir_token_end(name)}, .line = line, .body = is_defined ? next_line : NULL};
    /* Clang 21 and later move a kernel's body to a function of its own, which has the kernel's metadata too. */
    symbol->is_kernel =
        is_defined && ir_find(line, " !kernel_arg_type ") && !ir_starts_with(symbol->name, "@__clang_ocl_kern_imp_");
    return *line.start != '@' || ir_find(line, " = external ") || ir_find(line, " alias ") || read_local(symbol, line);
}

static embed_symbol **uses_of(const embed_symbol *function, size_t *count)
{
    *count = function->uses.size / sizeof(embed_symbol *);
    return (void *)function->uses.data;
}

static kiln_status read_uses(embed_module *module, embed_symbol *function)
{
    kn_word line;
    for (const char *at = function->body; ir_next_line(&line, &at) && *line.start != '}';) {
        for (const char *name; (name = ir_find(line, "@"));) {
            line.start = ir_token_end(name);
            embed_symbol *used = embed_module_find(module, (kn_word){name, line.start});
            if (used && !used->is_reached) {
                used->is_reached = true;
                kn_bytes_append(&function->uses, &used, sizeof(embed_symbol *));
            }
        }
    }
    size_t count = 0;
    for (embed_symbol **uses = uses_of(function, &count); count-- > 0;)
        uses[count]->is_reached = false;
    return function->uses.failed ? kn_bytes_status(&function->uses) : KILN_OK;
}

/* Returns true if the function has learnt something. */
static bool inherit_needs(embed_symbol *function)
{
    bool had_item = function->takes_item;
    bool had_barrier = function->has_barrier;
    size_t count = 0;
    for (embed_symbol **uses = uses_of(function, &count); count-- > 0;) {
        function->takes_item |= uses[count]->takes_item || uses[count]->type.start;
        function->has_barrier |= uses[count]->has_barrier;
    }
    return function->takes_item != had_item || function->has_barrier != had_barrier;
}

static kiln_status find_needs(embed_module *module)
{
    embed_symbol *const end = module->symbols + module->count;
    for (embed_symbol *symbol = module->symbols; symbol < end; symbol++) {
        symbol->has_barrier = kn_word_is(symbol->name, EMBED_BARRIER);
        symbol->takes_item = symbol->has_barrier || symbol->is_kernel || kn_word_is(symbol->name, EMBED_ITEM);
        module->has_barrier |= symbol->has_barrier;
        if (symbol->type.start)
            symbol->slot = module->local_count++;
        if (symbol->body)
            KILN_TRY(read_uses(module, symbol));
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (embed_symbol *symbol = module->symbols; symbol < end; symbol++)
            changed |= inherit_needs(symbol);
    }
    return KILN_OK;
}

kiln_status embed_module_read(embed_module *module, const char *text)
{
    *module = (embed_module){.text = text};
    kn_bytes symbols = {0};
    kn_bytes_append(&symbols, "", 0);
    kn_word line;
    for (const char *at = text; ir_next_line(&line, &at);) {
        embed_symbol symbol;
        if (read_symbol(&symbol, line, at))
            kn_bytes_append(&symbols, &symbol, sizeof symbol);
    }
    module->symbols = (void *)symbols.data;
    KILN_TRY(kn_bytes_status(&symbols));
    module->count = symbols.size / sizeof(embed_symbol);
    qsort(module->symbols, module->count, sizeof(embed_symbol), compare_symbols);
    module->has_opaque_pointers = !ir_find((kn_word){text, text + strlen(text)}, "*");
    return find_needs(module);
}

void embed_module_release(embed_module *module)
{
    for (size_t i = 0; i < module->count; i++)
        free(module->symbols[i].uses.data);
    free(module->symbols);
}

static void reach(embed_symbol *symbol) /* NOLINT(misc-no-recursion): it goes as deep as the source's calls */
{
    if (symbol->is_reached)
        return;
    symbol->is_reached = true;
    size_t count = 0;
    for (embed_symbol **uses = uses_of(symbol, &count); count-- > 0;)
        reach(uses[count]);
}

void embed_module_reach(embed_module *module, embed_symbol *kernel)
{
    for (size_t i = 0; i < module->count; i++)
        module->symbols[i].is_reached = false;
    for (size_t i = 0; i < module->count; i++)
        if (kernel ? &module->symbols[i] == kernel : module->symbols[i].is_kernel)
            reach(&module->symbols[i]);
}

static bool is_needed(embed_module *module, const embed_symbol *symbol)
{
    embed_module_reach(module, NULL);
    return symbol->is_reached;
}

const embed_symbol *embed_module_missing(embed_module *module)
{
    embed_symbol *const end = module->symbols + module->count;
    embed_module_reach(module, NULL);
    for (const embed_symbol *symbol = module->symbols; symbol < end; symbol++)
        if (symbol->is_reached && !symbol->body && !symbol->type.start && !symbol->takes_item &&
            !ir_starts_with(symbol->name, "@llvm.") && !ir_starts_with(symbol->name, EMBED_C_PREFIX))
            return symbol;
    return NULL;
}

const embed_symbol *embed_module_recursive_barrier(embed_module *module)
{
    for (embed_symbol *symbol = module->symbols; symbol < module->symbols + module->count; symbol++) {
        size_t count = 0;
        for (embed_symbol **uses = uses_of(symbol, &count); symbol->has_barrier && count-- > 0;) {
            embed_module_reach(module, uses[count]);
            if (symbol->is_reached && is_needed(module, symbol))
                return symbol;
        }
    }
    return NULL;
}

kn_word embed_parameters_of(const embed_symbol *function)
{
    return (kn_word){function->name.end + 1, ir_token_end(function->name.end) - 1};
}

kn_word embed_target_attributes(const embed_module *module, const embed_symbol *function)
{
    const kn_word none = {function->line.end, function->line.end};
    const char *number = ir_find((kn_word){embed_parameters_of(function).end, function->line.end}, "#");
    if (!number)
        return none;
    char wanted[64];
    snprintf(wanted, sizeof wanted, "\nattributes #%lu = {", strtoul(number + 1, NULL, 10));
    const char *group = strstr(module->text, wanted);
    if (!group)
        return none;
    group += strlen(wanted) - 1;
    return (kn_word){group + strcspn(group, "\"}"), ir_token_end(group) - 1};
}
