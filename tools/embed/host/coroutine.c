/* Barriers. A work-item suspends at each, and the entry resumes the group's work-items in turn. LLVM keeps what is live
 * across a barrier in the work-item's frame, so no stack is switched, and the same code serves every system. */
#include "module.h"

#include <string.h>

#define SUSPEND "@kiln.suspend("
#define LEAVE "@kiln.leave("
#define BEGIN "@kiln.begin("
#define FINISH "@kiln.finish("

void embed_print_barrier(kn_bytes *out)
{
    kn_bytes_print(out, "define internal void ");
    embed_print_name(out, ir_type_at(EMBED_BARRIER));
    /* The branch is written here, since splitting a block after inlining would make its successors' phis wrong. */
    kn_bytes_print(out, "%s",
                   "(i8* %item) alwaysinline {\n"
                   "  %state = call i8 " SUSPEND ")\n"
                   "  switch i8 %state, label %suspended [ i8 0, label %resumed ]\n"
                   "suspended:\n  call void " LEAVE ")\n  unreachable\n"
                   "resumed:\n  ret void\n}\n"
                   "declare i8 " SUSPEND ") nounwind\n"
                   "declare void " LEAVE ") nounwind\n"
                   "declare void " BEGIN "i8*) nounwind\n"
                   "declare void " FINISH ") nounwind\n"
                   "declare i64 @kiln.coro.size.i64() nounwind\n"
                   "declare i64 @kiln.coro.align.i64() nounwind\n"
                   "declare void @kiln.coro.resume(i8*) nounwind\n"
                   "declare i1 @kiln.coro.done(i8*) nounwind\n");
}

void embed_print_coroutine_start(kn_bytes *out)
{
    kn_bytes_print(out, "%s",
                   "  %frame.size = call i64 @kiln.coro.size.i64()\n"
                   "  %frame.alignment = call i64 @kiln.coro.align.i64()\n"
                   "  %frame.mask = sub i64 %frame.alignment, 1\n"
                   "  %frame.last = sub i64 %frame.size, 1\n"
                   "  %frame.padded = or i64 %frame.last, %frame.mask\n"
                   "  %kiln.stride = add i64 %frame.padded, 1\n"
                   "  store i64 %kiln.stride, i64* %stride.out\n"
                   "  %needed = mul i64 %kiln.stride, %count\n"
                   "  %fits = icmp ule i64 %needed, %frame_bytes\n"
                   "  br i1 %fits, label %begin, label %refused\n"
                   "refused:\n  ret i8* null\n"
                   "begin:\n"
                   "  %frame.at = mul i64 %kiln.stride, %index\n"
                   "  %kiln.frame = getelementptr i8, i8* %frames, i64 %frame.at\n"
                   "  call void " BEGIN "i8* %kiln.frame)\n");
}

void embed_print_coroutine_end(kn_bytes *out)
{
    kn_bytes_print(out, "  call void " FINISH ")\n  unreachable\n}\n");
}

/* A work-item that has returned is passed over, so a barrier that only some reach does not hang. */
void embed_print_resuming(kn_bytes *out)
{
    kn_bytes_print(out, "%s",
                   "  br label %round\n"
                   "round:\n  br label %look\n"
                   "look:\n"
                   "  %at = phi i64 [ 0, %round ], [ %at.next, %looked ]\n"
                   "  %ran = phi i1 [ false, %round ], [ %ran.next, %looked ]\n"
                   "  %frame = getelementptr i8, i8* %frames, i64 %at\n"
                   "  %done = call i1 @kiln.coro.done(i8* %frame)\n"
                   "  br i1 %done, label %looked, label %resume\n"
                   "resume:\n  call void @kiln.coro.resume(i8* %frame)\n  br label %looked\n"
                   "looked:\n"
                   "  %ran.next = phi i1 [ %ran, %look ], [ true, %resume ]\n"
                   "  %at.next = add i64 %at, %stride\n"
                   "  %more = icmp ult i64 %at.next, %needed\n"
                   "  br i1 %more, label %look, label %ended\n"
                   "ended:\n  br i1 %ran.next, label %round, label %finished\n"
                   "finished:\n");
}

static const char intrinsics[] = "declare token @llvm.coro.id(i32, i8*, i8*, i8*)\n"
                                 "declare i8* @llvm.coro.begin(token, i8*)\n"
                                 "declare i8 @llvm.coro.suspend(token, i1)\n"
                                 "declare i1 @llvm.coro.end(i8*, i1)\n";

/* Prints the line with a part of it replaced, if it has that part. */
static bool print_replaced(kn_bytes *out, kn_word line, const char *part, const char *replacement)
{
    const char *found = line.start;
    while (found < line.end && !ir_starts_with((kn_word){found, line.end}, part))
        found++;
    if (found < line.end)
        kn_bytes_print(out, "%.*s%s%.*s\n", IR_TEXT(((kn_word){line.start, found})), replacement,
                       IR_TEXT(((kn_word){found + strlen(part), line.end})));
    return found < line.end;
}

static void print_other_line(kn_bytes *out, kn_word line, bool has_opaque_pointers)
{
    /* LLVM 15, which brought opaque pointers, also renamed this attribute. */
    const char *presplit = has_opaque_pointers ? "presplitcoroutine" : "\"coroutine.presplit\"=\"0\"";
    if (ir_starts_with(line, "attributes ") && print_replaced(out, line, "\"kiln-coroutine\"", presplit))
        return;
    if (*line.start == '@' || !print_replaced(out, line, "@kiln.coro.", "@llvm.coro."))
        kn_bytes_print(out, "%.*s\n", IR_TEXT(line));
}

void embed_finish_coroutines(kn_bytes *out, const char *inlined, bool has_opaque_pointers)
{
    bool is_coroutine = false;
    kn_word line;
    for (const char *at = inlined; ir_next_line(&line, &at);) {
        const char *suspend = *line.start == ' ' ? ir_find(line, SUSPEND) : NULL;
        if (*line.start == ' ' && ir_find(line, BEGIN)) {
            is_coroutine = true;
            kn_bytes_print(out,
                           "  %%kiln.id = call token @llvm.coro.id(i32 %d, i8* null, i8* null, i8* null)\n"
                           "  %%kiln.handle = call i8* @llvm.coro.begin(token %%kiln.id, i8* %%kiln.frame)\n",
                           HOST_ALIGNMENT);
        } else if (suspend) {
            kn_bytes_print(out, "%.*s@llvm.coro.suspend(token none, i1 false)\n",
                           IR_TEXT(((kn_word){line.start, suspend})));
        } else if (*line.start == ' ' && (ir_find(line, LEAVE) || ir_find(line, FINISH))) {
            if (ir_find(line, FINISH))
                kn_bytes_print(out, "  %%kiln.last = call i8 @llvm.coro.suspend(token none, i1 true)\n"
                                    "  switch i8 %%kiln.last, label %%kiln.suspended [ i8 0, label %%kiln.never ]\n"
                                    "kiln.never:\n  unreachable\n");
            else
                kn_bytes_print(out, "  br label %%kiln.suspended\n");
            ir_next_line(&line, &at); /* This is the stand-in's `unreachable`. */
        } else if (*line.start == '}' && is_coroutine) {
            is_coroutine = false;
            kn_bytes_print(out, "kiln.suspended:\n  call i1 @llvm.coro.end(i8* %%kiln.handle, i1 false)\n"
                                "  ret i8* %%kiln.handle\n}\n");
        } else {
            print_other_line(out, line, has_opaque_pointers);
        }
    }
    kn_bytes_print(out, "%s", intrinsics);
}
