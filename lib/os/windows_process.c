/* Running another program on Windows, and talking to it through a pipe. */
#include "os/process/resident.h"
#include "os/win32.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    POLL_MILLISECONDS = 20,
    REAP_MILLISECONDS = 2000, /* A child that is stuck in the kernel must not hang its parent. */
    PIPE_BYTES = 1 << 16
};

typedef struct running {
    HANDLE channel; /* This process's end of the pipe. */
    HANDLE far_end;
    HANDLE nothing; /* The NUL device. */
    HANDLE messages;
    HANDLE far_messages; /* The helper's standard error. */
    HANDLE output;
    HANDLE far_output; /* A resident child's standard output. */
    HANDLE job;
    HANDLE process;
    OVERLAPPED reading;
    OVERLAPPED writing;
    kn_watch watch;
    kn_child_report *report;
} running;

struct kn_resident {
    running run;
};

static bool is_open(HANDLE handle)
{
    return handle && HandleToLong(handle) != -1;
}

static void close_handle(HANDLE *handle)
{
    if (is_open(*handle))
        CloseHandle(*handle);
    *handle = NULL;
}

/* Quotes a word as the C library will unquote it: backslashes are special only before a quote. */
static char *quote(char *at, const char *word)
{
    *at++ = '"';
    for (size_t backslashes = 0;; word++) {
        size_t escapes = *word == '"' ? backslashes + 1 : *word ? 0 : backslashes;
        memset(at, '\\', escapes);
        at += escapes;
        if (!*word)
            break;
        backslashes = *word == '\\' ? backslashes + 1 : 0;
        *at++ = *word;
    }
    *at++ = '"';
    return at;
}

static wchar_t *command_line(const char *const *arguments)
{
    size_t capacity = 1;
    for (size_t i = 0; arguments[i]; i++)
        capacity += 2 * strlen(arguments[i]) + sizeof "\"\"";
    char *line = kn_win32_allocate(capacity);
    if (!line)
        return NULL;
    char *at = line;
    for (size_t i = 0; arguments[i]; i++) {
        if (i > 0)
            *at++ = ' ';
        at = quote(at, arguments[i]);
    }
    *at = '\0';
    wchar_t *wide = kn_widen(line);
    kn_win32_free(line);
    return wide;
}

static bool open_stream(HANDLE *own_end, HANDLE *far_end)
{
    return CreatePipe(own_end, far_end, NULL, PIPE_BYTES) &&
           SetHandleInformation(*far_end, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
}

/* Only a named pipe can be waited on with a time limit. It takes one client, and this process is that client at once,
 * or fails. */
static bool open_channel(running *run)
{
    static LONG pipes;
    char name[128];
    snprintf(name, sizeof name, "\\\\.\\pipe\\kiln-%ld-%p-%ld", kn_process_id(), (void *)&pipes,
             InterlockedIncrement(&pipes));
    run->channel = CreateNamedPipeA(name, PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                    PIPE_REJECT_REMOTE_CLIENTS, 1, PIPE_BYTES, PIPE_BYTES, 0, NULL);
    if (!is_open(run->channel))
        return false;
    SECURITY_ATTRIBUTES inheritable = {sizeof inheritable, NULL, TRUE};
    run->far_end = CreateFileA(name, GENERIC_READ | GENERIC_WRITE, 0, &inheritable, OPEN_EXISTING, 0, NULL);
    if (!is_open(run->far_end))
        return false;
    run->nothing = CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, &inheritable,
                               OPEN_EXISTING, 0, NULL);
    run->reading.hEvent = is_open(run->nothing) ? CreateEventW(NULL, TRUE, FALSE, NULL) : NULL;
    run->writing.hEvent = run->reading.hEvent ? CreateEventW(NULL, TRUE, FALSE, NULL) : NULL;
    return run->writing.hEvent && open_stream(&run->messages, &run->far_messages);
}

/* The job ends the child, and the linker that a driver runs, once this process closes it or dies. It also keeps a crash
 * from bringing up a dialog. A sandbox may refuse it, and then only the child itself can be stopped. */
static void confine(running *run)
{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    run->job = CreateJobObjectW(NULL, NULL);
    if (run->job && SetInformationJobObject(run->job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        AssignProcessToJobObject(run->job, run->process);
}

static bool create(running *run, const kn_process *process, STARTUPINFOEXW *start)
{
    start->StartupInfo.cb = sizeof *start;
    start->StartupInfo.dwFlags = STARTF_USESTDHANDLES | STARTF_FORCEOFFFEEDBACK;
    start->StartupInfo.hStdInput = process->is_helper ? run->far_end : run->nothing;
    start->StartupInfo.hStdOutput = run->far_output      ? run->far_output
                                    : process->is_helper ? run->nothing
                                                         : run->far_end;
    start->StartupInfo.hStdError = process->is_helper ? run->far_messages : run->far_end;
    wchar_t *path = kn_wide_path(process->path);
    wchar_t *line = path ? command_line(process->arguments) : NULL;
    PROCESS_INFORMATION made;
    /* The child stays suspended until it is in the job, so that nothing that it starts can be outside. */
    DWORD flags = CREATE_NO_WINDOW | CREATE_SUSPENDED | EXTENDED_STARTUPINFO_PRESENT;
    bool created = line && CreateProcessW(path, line, NULL, NULL, TRUE, flags, NULL, NULL, &start->StartupInfo, &made);
    kn_win32_free(line);
    kn_win32_free(path);
    if (!created)
        return false;
    run->process = made.hProcess;
    confine(run);
    ResumeThread(made.hThread);
    CloseHandle(made.hThread);
    return true;
}

/* Of all the application's inheritable handles, the child gets only these. */
static int spawn(running *run, const kn_process *process)
{
    HANDLE inherited[] = {run->far_end, run->nothing, run->far_messages, run->far_output};
    size_t inherited_bytes = sizeof inherited - (run->far_output ? 0 : sizeof(HANDLE));
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    STARTUPINFOEXW start = {.lpAttributeList = kn_win32_allocate(size)};
    bool listed = start.lpAttributeList && InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size);
    bool created = listed &&
                   UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited,
                                             inherited_bytes, NULL, NULL) &&
                   create(run, process, &start);
    int error = created ? 0 : kn_last_errno();
    if (listed)
        DeleteProcThreadAttributeList(start.lpAttributeList);
    free(start.lpAttributeList);
    return error;
}

/* Close the child whether or not this succeeds. */
static int start_child(running *run, const kn_process *process, bool keeps_output)
{
    bool has_pipes = open_channel(run) && (!keeps_output || open_stream(&run->output, &run->far_output));
    int error = has_pipes ? spawn(run, process) : kn_last_errno();
    close_handle(&run->far_end);
    close_handle(&run->nothing);
    close_handle(&run->far_messages);
    close_handle(&run->far_output);
    return error;
}

static void close_child(running *run)
{
    close_handle(&run->job);
    close_handle(&run->process);
    close_handle(&run->channel);
    close_handle(&run->messages);
    close_handle(&run->output);
    close_handle(&run->reading.hEvent);
    close_handle(&run->writing.hEvent);
}

static bool has_begun(BOOL finished)
{
    return finished || GetLastError() == ERROR_IO_PENDING;
}

/* Cancels the transfer if it is still going, and returns whether it succeeded. */
static bool settle(const running *run, OVERLAPPED *transfer, DWORD *size)
{
    if (!HasOverlappedIoCompleted(transfer))
        CancelIoEx(run->channel, transfer);
    return GetOverlappedResult(run->channel, transfer, size, TRUE);
}

static void take_messages(const running *run)
{
    char bytes[1 << 14];
    DWORD waiting = 0;
    PeekNamedPipe(run->messages, NULL, 0, NULL, &waiting, NULL);
    for (DWORD got = 1; waiting > 0 && got > 0; waiting -= got) {
        if (!ReadFile(run->messages, bytes, waiting < sizeof bytes ? waiting : sizeof bytes, &got, NULL))
            return;
        kn_child_add_messages(run->report, bytes, got);
    }
}

/* The child's exit is watched too: a program that the application starts meanwhile may inherit the far end, and keep
 * the pipe open. */
static bool await_reading(running *run, const kn_child_io *io)
{
    const HANDLE events[] = {run->reading.hEvent, run->process};
    while (io->proceed(io->user) && kn_watch_allows(&run->watch)) {
        take_messages(run);
        if (WaitForMultipleObjects(2, events, FALSE, POLL_MILLISECONDS) != WAIT_TIMEOUT)
            return true;
    }
    return false;
}

/* Returns false if the exchange was stopped before the child closed its end. */
static bool receive_all(running *run, const kn_child_io *io)
{
    char bytes[1 << 14];
    while (has_begun(ReadFile(run->channel, bytes, sizeof bytes, NULL, &run->reading))) {
        bool proceeding = await_reading(run, io);
        DWORD got = 0;
        if (!settle(run, &run->reading, &got) || !proceeding)
            return proceeding;
        io->receive(io->user, bytes, got);
    }
    return true;
}

static bool exchange(running *run, const kn_child_io *io)
{
    bool sending = io->request.size > 0 &&
                   has_begun(WriteFile(run->channel, io->request.bytes, (DWORD)io->request.size, NULL, &run->writing));
    bool finished = receive_all(run, io);
    DWORD sent = 0;
    if (sending)
        settle(run, &run->writing, &sent);
    return finished;
}

/* The exit code of a crash is its exception's, from 0x80000000 up; -1 and its like are a program's own choice. */
static kn_child_end reap(const running *run, int *exit_status)
{
    DWORD code = 0;
    WaitForSingleObject(run->process, REAP_MILLISECONDS);
    GetExitCodeProcess(run->process, &code);
    *exit_status = (int)code;
    if (code == CONTROL_C_EXIT || code == DBG_TERMINATE_PROCESS)
        return KN_CHILD_KILLED;
    return code >= 0x80000000 && code < 0xF0000000 ? KN_CHILD_CRASHED : KN_CHILD_EXITED;
}

int kn_process_run(const kn_process *process, const kn_child_io *io, kn_child_report *report, int *exit_status)
{
    *report = (kn_child_report){0};
    if (io->request.size > MAXDWORD)
        return EFBIG;
    running run = {.report = report};
    int error = start_child(&run, process, false);
    if (!error) {
        run.watch = kn_watch_start(HandleToLong(run.process), process->seconds);
        bool finished = exchange(&run, io);
        if (!finished)
            TerminateProcess(run.process, EXIT_FAILURE);
        kn_child_end end = reap(&run, exit_status);
        report->end = finished ? end : run.watch.end;
        take_messages(&run);
    }
    close_child(&run);
    return error;
}

int kn_resident_start(kn_resident **child, const char *path, const char *argument)
{
    kn_resident *made = *child = calloc(1, sizeof **child);
    if (!made)
        return ENOMEM;
    int error =
        start_child(&made->run, &(kn_process){path, (const char *const[]){path, argument, NULL}, true, 0}, true);
    if (error) {
        kn_resident_destroy(made);
        *child = NULL;
    }
    return error;
}

void kn_resident_send(kn_resident *child, kn_span bytes)
{
    running *run = &child->run;
    if (!has_begun(WriteFile(run->channel, bytes.bytes, (DWORD)bytes.size, NULL, &run->writing)) ||
        !GetOverlappedResult(run->channel, &run->writing, &(DWORD){0}, TRUE))
        kn_resident_stop(child);
}

intptr_t kn_resident_process(const kn_resident *child)
{
    return HandleToLong(child->run.process);
}

size_t kn_resident_relay(kn_resident *child, bool is_error, char *bytes, size_t capacity)
{
    HANDLE stream = is_error ? child->run.messages : child->run.output;
    DWORD size = 0;
    if (!PeekNamedPipe(stream, NULL, 0, NULL, &size, NULL) || size == 0 ||
        !ReadFile(stream, bytes, size < capacity ? size : (DWORD)capacity, &size, NULL))
        return 0;
    HANDLE own = GetStdHandle(is_error ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE);
    if (is_open(own))
        kn_raw_write_all(HandleToLong(own), (kn_span){bytes, size});
    return size;
}

/* An anonymous pipe cannot be waited for, so this does not wake for output. */
bool kn_resident_await(kn_resident *child, double seconds)
{
    const HANDLE events[] = {child->run.process, child->run.reading.hEvent};
    return WaitForMultipleObjects(2, events, FALSE, (DWORD)(1e3 * seconds)) == WAIT_TIMEOUT;
}

/* Nothing is read from a resident child's channel, which leaves that event free. */
void kn_resident_stop(kn_resident *child)
{
    SetEvent(child->run.reading.hEvent);
}

kn_child_end kn_resident_finish(kn_resident *child, int noted, char *text, size_t capacity)
{
    (void)noted;
    TerminateProcess(child->run.process, DBG_TERMINATE_PROCESS);
    int code = 0;
    kn_child_end end = reap(&child->run, &code);
    if (end == KN_CHILD_EXITED)
        snprintf(text, capacity, "exited with status %d", code);
    else
        snprintf(text, capacity, "was ended by exception 0x%08X", (unsigned)code);
    return end;
}

void kn_resident_destroy(kn_resident *child)
{
    close_child(&child->run);
    free(child);
}

/* No application can take a child's exit code away. */
void kn_resident_note_crashes(atomic_int *noted)
{
    (void)noted;
}
