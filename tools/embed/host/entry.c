/* The entry of a kernel, which reads the arguments of a host_group and runs its work-items. */
#include "module.h"

#include <string.h>

/* A target's pointers have 8 bytes, whatever those of this machine have. */
enum {
    ARGS_AT = offsetof(host_group, args),
    FRAMES_AT = ARGS_AT + 8,
    FRAME_BYTES_AT = ARGS_AT + 16,
    GROUP_BYTES = ARGS_AT + 32,
    IMAGE_BYTES = 64
};
_Static_assert(sizeof(void *) != 8 ||
                   (offsetof(host_group, frames) == FRAMES_AT && offsetof(host_group, frame_bytes) == FRAME_BYTES_AT &&
                    sizeof(host_group) >= GROUP_BYTES && sizeof(host_image) == IMAGE_BYTES),
               "the entries follow host/layout.h");

#define COPY "@llvm.memcpy.p0i8.p0i8.i64"

typedef struct entry {
    kn_bytes *out;
    const embed_module *module;
    const embed_symbol *kernel;
    const char *prefix;
    const embed_parameter *parameters;
    size_t count;
    kn_word attributes;
} entry;

void embed_print_entry_declarations(kn_bytes *out, const embed_module *module)
{
    /* This is a host_item, and the address of each local variable. */
    kn_bytes_print(out, "%%kiln.work_item = type { i8*, [3 x i64], [%zu x i8*] }\n", module->local_count);
    if (!embed_module_find(module, ir_type_at(COPY)))
        kn_bytes_print(out, "declare void " COPY "(i8*, i8*, i64, i1)\n");
}

static const char *star(kn_word type)
{
    return kn_word_is(type, "ptr") ? "" : "*";
}

static void print_size_of(kn_bytes *out, kn_word type)
{
    kn_bytes_print(out, "i64 ptrtoint (%.*s%s getelementptr (%.*s, %.*s%s null, i64 1) to i64)", IR_TEXT(type),
                   star(type), IR_TEXT(type), IR_TEXT(type), star(type));
}

/* Appends the types of the function's arrays and structs, those passed by value included, each with a comma. */
static void list_private_types(kn_bytes *types, const embed_symbol *function)
{
    static const char word[] = " = alloca ";
    static const char copy[] = " byval(";
    kn_word head = function->line;
    for (const char *found; (found = ir_find(head, copy)); head.start = found + 1)
        kn_bytes_print(types, "%.*s, ", IR_TEXT(ir_type_at(found + strlen(copy))));
    kn_word line;
    for (const char *at = function->body; at && ir_next_line(&line, &at) && *line.start != '}';) {
        const char *found = ir_find(line, word);
        const kn_word type = ir_type_at(found ? found + strlen(word) : "none");
        if (strchr("[%", *type.start) && type.end[-1] != '*')
            kn_bytes_print(types, "%.*s, ", IR_TEXT(type));
    }
}

static void print_total_size(const entry *state, bool of_locals)
{
    kn_bytes types = {0};
    kn_bytes_print(&types, "<{ ");
    for (size_t i = 0; i < state->module->count; i++) {
        const embed_symbol *symbol = &state->module->symbols[i];
        if (symbol->is_reached && of_locals && symbol->type.start)
            kn_bytes_print(&types, "%.*s, ", IR_TEXT(symbol->type));
        else if (symbol->is_reached && !of_locals)
            list_private_types(&types, symbol);
    }
    kn_bytes_print(&types, "[0 x i8] }>");
    if (!types.failed)
        print_size_of(state->out, (kn_word){types.data, types.data + types.size});
    state->out->failed |= types.failed;
    free(types.data);
}

static void print_sizes(const entry *state)
{
    kn_bytes *out = state->out;
    kn_bytes_print(out, "@%s_sizes = hidden constant [%zu x i64] [", state->prefix,
                   HOST_PARAMETER_BYTES + state->count);
    print_total_size(state, true);
    kn_bytes_print(out, ", ");
    print_total_size(state, false);
    for (const embed_parameter *parameter = state->parameters; parameter < state->parameters + state->count;
         parameter++) {
        kn_bytes_print(out, parameter->takes >= HOST_TAKES_INTEGER ? ", " : ", i64 0");
        if (parameter->takes >= HOST_TAKES_INTEGER)
            print_size_of(out, parameter->pointee.start ? parameter->pointee : parameter->type);
    }
    kn_bytes_print(out, "]\n");
}

static void print_field(kn_bytes *out, const char *name, const char *type, size_t offset)
{
    kn_bytes_print(out, "  %%%s.at = getelementptr inbounds i8, i8* %%group, i64 %zu\n", name, offset);
    kn_bytes_print(out, "  %%%s.field = bitcast i8* %%%s.at to %s*\n", name, name, type);
    kn_bytes_print(out, "  %%%s = load %s, %s* %%%s.field\n", name, type, type, name);
}

/* The entry copies a struct or an image to its stack, where it is aligned and where no store can reach it. */
static void print_argument(kn_bytes *out, const embed_parameter *parameter, size_t n)
{
    kn_word type = parameter->type;
    kn_bytes_print(out, "  %%slot.%zu = getelementptr inbounds i8*, i8** %%args, i64 %zu\n", n, n);
    kn_bytes_print(out, "  %%given.%zu = load i8*, i8** %%slot.%zu\n", n, n);
    bool is_image = parameter->takes >= HOST_TAKES_READ_ONLY_IMAGE && parameter->takes <= HOST_TAKES_READ_WRITE_IMAGE;
    if (!is_image && !parameter->pointee.start) {
        kn_bytes_print(out, "  %%typed.%zu = bitcast i8* %%given.%zu to %.*s%s\n", n, n, IR_TEXT(type), star(type));
        kn_bytes_print(out, "  %%arg.%zu = load %.*s, %.*s%s %%typed.%zu, align 1\n", n, IR_TEXT(type), IR_TEXT(type),
                       star(type), n);
        return;
    }
    char bytes[32];
    snprintf(bytes, sizeof bytes, "[%d x i8]", IMAGE_BYTES);
    const kn_word copied = is_image ? ir_type_at(bytes) : parameter->pointee;
    kn_bytes_print(out, "  %%copy.%zu = alloca %.*s, align %d\n", n, IR_TEXT(copied), is_image ? 8 : HOST_ALIGNMENT);
    kn_bytes_print(out, "  %%bytes.%zu = bitcast %.*s* %%copy.%zu to i8*\n", n, IR_TEXT(copied), n);
    kn_bytes_print(out, "  call void " COPY "(i8* %%bytes.%zu, i8* %%given.%zu, ", n, n);
    print_size_of(out, copied);
    kn_bytes_print(out, ", i1 false)\n  %%arg.%zu = bitcast i8* %%bytes.%zu to %.*s\n", n, n, IR_TEXT(type));
}

static void print_local(kn_bytes *out, const embed_symbol *local)
{
    size_t n = local->slot;
    const char *alignment = ir_find(local->line, ", align ");
    kn_bytes_print(out, "  %%local.%zu = alloca %.*s, align %lu\n", n, IR_TEXT(local->type),
                   alignment ? strtoul(alignment + strlen(", align "), NULL, 10) : HOST_ALIGNMENT);
    kn_bytes_print(out, "  %%address.%zu = bitcast %.*s%s %%local.%zu to i8*\n", n, IR_TEXT(local->type),
                   star(local->type), n);
}

/* Prints what the work-items share, as the arguments or the parameters of a coroutine. */
static void print_shared(const entry *state)
{
    for (size_t i = 0; i < state->count; i++)
        kn_bytes_print(state->out, "%.*s %%arg.%zu, ", IR_TEXT(state->parameters[i].type), i);
    for (size_t i = 0; i < state->module->count; i++)
        if (state->module->symbols[i].is_reached && state->module->symbols[i].type.start)
            kn_bytes_print(state->out, "i8* %%address.%zu, ", state->module->symbols[i].slot);
    kn_bytes_print(state->out, "i8* %%group, i64 %%x, i64 %%y, i64 %%z, i64 %%index, i64 %%count, i8* %%frames, "
                               "i64 %%frame_bytes, i64* %%stride.out");
}

static void print_item_store(kn_bytes *out, const char *type, const char *value, const char *indices)
{
    kn_bytes_print(out, "  %%%s.in = getelementptr %%kiln.work_item, %%kiln.work_item* %%item, i64 0, %s\n", value,
                   indices);
    kn_bytes_print(out, "  store %s %%%s, %s* %%%s.in\n", type, value, type, value);
}

/* Fills in the work-item, and calls the kernel. */
static void print_call(const entry *state)
{
    kn_bytes *out = state->out;
    print_item_store(out, "i8*", "group", "i32 0");
    print_item_store(out, "i64", "x", "i32 1, i64 0");
    print_item_store(out, "i64", "y", "i32 1, i64 1");
    print_item_store(out, "i64", "z", "i32 1, i64 2");
    for (const embed_symbol *local = state->module->symbols; local < state->module->symbols + state->module->count;
         local++) {
        char value[32];
        char indices[48];
        snprintf(value, sizeof value, "address.%zu", local->slot);
        snprintf(indices, sizeof indices, "i32 2, i64 %zu", local->slot);
        if (local->is_reached && local->type.start)
            print_item_store(out, "i8*", value, indices);
    }
    kn_bytes_print(out, "  %%item.bytes = bitcast %%kiln.work_item* %%item to i8*\n  call void ");
    embed_print_name(out, state->kernel->name);
    kn_bytes_print(out, "(");
    for (size_t i = 0; i < state->count; i++)
        kn_bytes_print(out, "%.*s %.*s %%arg.%zu, ", IR_TEXT(state->parameters[i].type),
                       IR_TEXT(state->parameters[i].passing), i);
    kn_bytes_print(out, "i8* %%item.bytes)\n");
}

/* The coroutine runs one work-item up to its first barrier, and stores the size of its frame. If the frames of the
 * group do not fit, it does only the latter. */
static void print_coroutine(const entry *state)
{
    kn_bytes_print(state->out, "define internal i8* @%s_start(", state->prefix);
    print_shared(state);
    kn_bytes_print(state->out, ") nounwind " EMBED_COROUTINE_ATTRIBUTES " %.*s {\n  %%item = alloca %%kiln.work_item\n",
                   IR_TEXT(state->attributes));
    embed_print_coroutine_start(state->out);
    print_call(state);
    embed_print_coroutine_end(state->out);
}

static void print_start(const entry *state)
{
    kn_bytes_print(state->out, "  %%plane = mul i64 %%z, %%size.y\n  %%row = add i64 %%plane, %%y\n"
                               "  %%first = mul i64 %%row, %%size.x\n  %%index = add i64 %%first, %%x\n");
    kn_bytes_print(state->out, "  %%handle = call i8* @%s_start(", state->prefix);
    print_shared(state);
    kn_bytes_print(state->out, ")\n  %%stride = load i64, i64* %%stride.out\n  %%needed = mul i64 %%stride, %%count\n"
                               "  %%fits = icmp ule i64 %%needed, %%frame_bytes\n"
                               "  br i1 %%fits, label %%next.x, label %%refused\n"
                               "refused:\n  ret i64 %%needed\n");
}

static void print_local_sizes(const entry *state)
{
    static const char *const names[] = {"size.x", "size.y", "size.z"};
    unsigned long required[3];
    embed_read_required_group(required, state->module, state->kernel);
    for (size_t axis = 0; axis < 3; axis++) {
        if (required[0])
            kn_bytes_print(state->out, "  %%%s = add i64 %lu, 0\n", names[axis], required[axis]);
        else
            print_field(state->out, names[axis], "i64", offsetof(host_group, local_size) + axis * sizeof(uint64_t));
    }
    kn_bytes_print(state->out, "  %%area = mul i64 %%size.x, %%size.y\n  %%count = mul i64 %%area, %%size.z\n");
}

static void print_loops(const entry *state)
{
    static const char *const blocks[] = {"entry", "each.z", "each.y", "each.x"};
    static const char *const exits[] = {"started", "next.z", "next.y"};
    static const char axes[] = "zyx";
    kn_bytes *out = state->out;
    for (size_t i = 0; i < 3; i++)
        kn_bytes_print(out, "  br label %%%s\n%s:\n  %%%c = phi i64 [ 0, %%%s ], [ %%%c.next, %%next.%c ]\n",
                       blocks[i + 1], blocks[i + 1], axes[i], blocks[i], axes[i], axes[i]);
    if (state->kernel->has_barrier) {
        print_start(state);
    } else {
        print_call(state);
        kn_bytes_print(out, "  br label %%next.x\n");
    }
    for (size_t i = 3; i-- > 0;) {
        char axis = axes[i];
        kn_bytes_print(out, "next.%c:\n  %%%c.next = add nuw nsw i64 %%%c, 1\n", axis, axis, axis);
        kn_bytes_print(out, "  %%%c.more = icmp ult i64 %%%c.next, %%size.%c\n", axis, axis, axis);
        kn_bytes_print(out, "  br i1 %%%c.more, label %%each.%c, label %%%s\n", axis, axis, exits[i]);
    }
    kn_bytes_print(out, "started:\n");
}

static void print_run(const entry *state)
{
    kn_bytes *out = state->out;
    kn_bytes_print(out, "define hidden i64 @%s_run(i8* noalias readonly align 8 dereferenceable(%d) %%group) ",
                   state->prefix, GROUP_BYTES);
    kn_bytes_print(out, "nounwind uwtable %.*s {\nentry:\n  %%item = alloca %%kiln.work_item\n",
                   IR_TEXT(state->attributes));
    kn_bytes_print(out, "  %%stride.out = alloca i64\n");
    print_field(out, "args", "i8**", ARGS_AT);
    print_field(out, "frames", "i8*", FRAMES_AT);
    print_field(out, "frame_bytes", "i64", FRAME_BYTES_AT);
    print_local_sizes(state);
    for (size_t i = 0; i < state->count; i++)
        print_argument(out, &state->parameters[i], i);
    for (size_t i = 0; i < state->module->count; i++)
        if (state->module->symbols[i].is_reached && state->module->symbols[i].type.start)
            print_local(out, &state->module->symbols[i]);
    print_loops(state);
    if (state->kernel->has_barrier)
        embed_print_resuming(out);
    kn_bytes_print(out, "  ret i64 0\n}\n");
}

void embed_print_entry(kn_bytes *out, embed_module *module, embed_symbol *kernel, const char *prefix)
{
    kn_bytes parameters = {0};
    kn_bytes_append(&parameters, "", 0);
    embed_read_parameters(&parameters, module, kernel);
    embed_module_reach(module, kernel);
    const entry state = {.out = out,
                         .module = module,
                         .kernel = kernel,
                         .prefix = prefix,
                         .parameters = (void *)parameters.data,
                         .count = parameters.size / sizeof(embed_parameter),
                         .attributes = embed_target_attributes(module, kernel)};
    out->failed |= parameters.failed;
    if (!out->failed) {
        print_sizes(&state);
        if (kernel->has_barrier)
            print_coroutine(&state);
        print_run(&state);
    }
    free(parameters.data);
}
