/* Crashes, failed assertions and the sanitizers' findings. The chip turns their addresses into source lines. */
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unwind.h>

#include "machine.h"
#include "scheduler.h"

#ifdef PORT_SANITIZED
#include <sanitizer/asan_interface.h>
#endif

enum { MAX_FRAMES = 48, MESSAGE = 512 };
/* Code may take STUCK_MS of the host's CPU without counting a block, which would be minutes on the chip. */
enum { STUCK_MS = 2000, CHECK_EVERY_MS = 50, SPIN_BLOCKS = 25000 };

struct trace {
    uint64_t frames[MAX_FRAMES];
    size_t count;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
    struct trace *trace = argument;
    int exact = 0;
    uint64_t address = _Unwind_GetIPInfo(context, &exact);
    /* A return address may belong to the line after its call. */
    trace->frames[trace->count++] = exact ? address : address - 1;
    return trace->count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static void report(const char *call, const char *kind, const char *detail) {
    struct trace trace = {0};
    _Unwind_Backtrace(add_frame, &trace);
    CHIP_POST(call, .text = {kind, detail, running != NULL ? running->name : ""}, .data = trace.frames,
              .size = trace.count * sizeof trace.frames[0]);
}

void port_defect(const char *kind, const char *detail) { report("defect", kind, detail); }

void port_panic(const char *kind, const char *message) {
    profile_report_reached();
    report("panic", kind, message);
    chip_end();
}

void sealed_abort(void) { port_panic("abort", "abort() was called at PC 0x00000000 on core 0"); }

void sealed_exit(int status) {
    (void)status;
    sealed_abort();
}

void sealed___assert_fail(const char *expression, const char *file, unsigned line, const char *function) {
    char message[MESSAGE];
    (void)snprintf(message, sizeof message, "assert failed: %s %s:%u (%s)", function, file, line, expression);
    port_panic("failed-assert", message);
}

void _esp_error_check_failed(esp_err_t err, const char *file, int line, const char *function, const char *expression) {
    char message[MESSAGE];
    (void)snprintf(message, sizeof message,
                   "ESP_ERROR_CHECK failed: esp_err_t 0x%x (%s) at 0x00000000\nfile: \"%s\" line %d\nfunc: %s\n"
                   "expression: %s",
                   (unsigned)err, esp_err_to_name(err), file, line, function, expression);
    port_panic("failed-error-check", message);
}

static const char *cause_of(int number) {
    switch (number) {
    case SIGFPE:
        return "IntegerDivideByZero";
    case SIGILL:
        return "IllegalInstruction";
    default:
        return "LoadProhibited";
    }
}

static void on_fault(int number, siginfo_t *info, void *context) {
    char message[MESSAGE];
    if (running != NULL && (uintptr_t)running->stack - (uintptr_t)info->si_addr < HOST_STACK) {
        (void)snprintf(message, sizeof message, "***ERROR*** A stack overflow in task %s has been detected.",
                       running->name);
        port_panic("stack-overflow", message);
    }
    const char *cause = cause_of(number);
    if (number == SIGSEGV && machine_pc(context) == (uintptr_t)info->si_addr) {
        cause = "InstrFetchProhibited";
        machine_undo_call(context); /* the unwinder cannot start from where there is no code */
    }
    (void)snprintf(message, sizeof message, "Guru Meditation Error: Core  0 panic'ed (%s). Exception was unhandled.",
                   cause);
    port_panic("crash", message);
}

MACHINE_CALLED static void spin_for_ever(void) {
    for (;;) {
        port_work(SPIN_BLOCKS);
    }
}

/* Code that counts no blocks can loop for ever, while the simulated clock stands still. That is a library, or a
 * loop with nothing in it, which gcc does not count, and which is replaced here by one that takes its time. */
static void on_cpu_time(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    static int64_t last;
    static int unchanged;
    if (running != NULL && machine_jumps_to_itself(context)) {
        machine_call(context, spin_for_ever);
        return;
    }
    unchanged = port_now() == last ? unchanged + 1 : 0;
    last = port_now();
    if (unchanged == STUCK_MS / CHECK_EVERY_MS) {
        report("stuck", "", "");
        chip_end();
    }
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *)) {
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART},
              NULL);
}

void panic_start(void) {
    static char stack[256 << 10];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    for (size_t i = 0; i < PORT_COUNT(faults); i++) {
        handle(faults[i], on_fault);
    }
    handle(SIGVTALRM, on_cpu_time);
    const struct timeval period = {.tv_usec = CHECK_EVERY_MS * 1000L};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_interval = period, .it_value = period}, NULL);
}

#ifdef PORT_SANITIZED

/* The firmware goes on after a finding, as it would on the chip, and each is reported wherever it is met.
 * One that it cannot go on from aborts, which is a crash like any other. */
const char *__asan_default_options(void) {
    return "halt_on_error=0:suppress_equal_pcs=0:detect_leaks=0:symbolize=0:print_legend=0:print_summary=0:"
           "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:detect_stack_use_after_return=0:"
           "abort_on_error=1:malloc_context_size=0:quarantine_size_mb=16:detect_odr_violation=0";
}

const char *__ubsan_default_options(void) { return "symbolize=0:print_summary=0:abort_on_error=1"; }

void __asan_on_error(void) {
    port_defect(__asan_get_report_description(), __asan_get_report_access_type() != 0 ? "write" : "read");
}

void __ubsan_get_current_report_data(const char **kind, const char **message, const char **file, unsigned *line,
                                     unsigned *column, char **address);

void __ubsan_on_report(void) {
    const char *kind = NULL;
    const char *message = NULL;
    const char *file = NULL;
    unsigned line = 0;
    unsigned column = 0;
    char *address = NULL;
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    port_defect(kind, message);
}

#endif
