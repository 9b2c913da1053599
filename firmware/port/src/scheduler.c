/* Tasks are coroutines on two modelled cores, with priorities and a tick.
 *
 * The compiler has the firmware count its basic blocks. A task runs natively, and then pays for its blocks with
 * time on a core before it may touch anything shared. So computing takes time, and a task that spins is preempted. */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

#include "scheduler.h"

#ifdef PORT_SANITIZED
#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#endif

/* These costs are estimates, and have never been measured on a board. */
enum { BLOCK_NS = 40, CALL_NS = 1000 };
/* A task runs a seeded number of blocks, up to this, before it has to pay. */
enum { MAX_QUANTUM = 8192 };
/* One wake-up in STALL_ODDS is followed by a stall of the waker, as an interrupt would cause. */
enum { STALL_ODDS = 16, MAX_STALL_NS = 200000 };
/* In a sanitized program, which is not timed, one hand-over in LONG_STALL_ODDS keeps the waker from its core for up to
 * this long, as a busier task would. The other core's task can then finish with what it was given. */
enum { LONG_STALL_ODDS = 8, MAX_LONG_STALL_NS = 50000000 };
enum { GUARD = 64 << 10 };

struct tskTaskControlBlock tasks[MAX_TASKS];
size_t task_slots;
TaskHandle_t running;

/* Static, so that addresses, which Lua hashes, are the same in every run. */
static char stacks[MAX_TASKS][GUARD + HOST_STACK] __attribute__((aligned(GUARD)));

int64_t scheduler_budget;
static int64_t now, blocks, granted, busy_waited;
static uint64_t turns, random_state;
static int critical_depth;

uint32_t port_random(void) {
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(random_state >> 32U);
}

static void make_ready(TaskHandle_t task) {
    task->blocked = false;
    task->turn = ++turns;
}

static bool may_run_beside(TaskHandle_t task, TaskHandle_t other) {
    return other == NULL || (task != other && (task->core != other->core || task->core == tskNO_AFFINITY));
}

/* foremost is the ready task that gets the core which other leaves free. */
static TaskHandle_t foremost(TaskHandle_t other) {
    TaskHandle_t best = NULL;
    for (TaskHandle_t task = tasks; task < tasks + task_slots; task++) {
        if (!task->alive || task->blocked || task->suspended || !may_run_beside(task, other)) {
            continue;
        }
        if (best == NULL || task->priority > best->priority ||
            (task->priority == best->priority && task->turn < best->turn)) {
            best = task;
        }
    }
    return best;
}

/* wake_due readies the tasks whose time has come, and returns when the next one's does. */
static int64_t wake_due(void) {
    int64_t next = PORT_NEVER;
    for (TaskHandle_t task = tasks; task < tasks + task_slots; task++) {
        if (!task->alive || !task->blocked) {
            continue;
        }
        if (task->wake_at <= now) {
            make_ready(task);
        } else if (task->wake_at < next) {
            next = task->wake_at;
        }
    }
    return next;
}

static void arrive(void) {
#ifdef PORT_SANITIZED
    __sanitizer_finish_switch_fiber(running->fake_stack, NULL, NULL);
#endif
}

static void switch_to(TaskHandle_t task) {
    TaskHandle_t from = running;
    if (task == from) {
        return;
    }
    running = task;
#ifdef PORT_SANITIZED
    __sanitizer_start_switch_fiber(from != NULL && from->alive ? &from->fake_stack : NULL, task->stack, HOST_STACK);
#endif
    if (from == NULL) {
        setcontext(&task->context);
        return;
    }
    int own_errno = errno;
    swapcontext(&from->context, &task->context);
    errno = own_errno;
    arrive();
}

static int64_t earlier(int64_t a, int64_t b) { return a < b ? a : b; }

/* schedule moves the clock on until a task on a core has no debt, and lets that one run. */
static void schedule(void) {
    for (;;) {
        int64_t next = wake_due();
        int64_t tick = now + PORT_TICK - now % PORT_TICK;
        TaskHandle_t cores[portNUM_PROCESSORS] = {foremost(NULL)};
        cores[1] = cores[0] != NULL ? foremost(cores[0]) : NULL;
        size_t busy = (size_t)(cores[0] != NULL) + (size_t)(cores[1] != NULL);
        for (size_t i = 0; i < busy; i++) {
            if (cores[i]->debt == 0) {
                switch_to(cores[i]);
                return;
            }
            next = earlier(next, earlier(now + cores[i]->debt, tick));
        }
        if (!link_reach(next)) {
            continue;
        }
        for (size_t i = 0; i < busy; i++) {
            cores[i]->debt -= next - now;
            cores[i]->busy += next - now;
            if (next == tick) {
                make_ready(cores[i]);
            }
        }
        now = next;
    }
}

static int64_t unpaid(void) { return running->debt + (granted - scheduler_budget) * BLOCK_NS; }

int64_t port_now(void) {
    if (running == NULL) {
        return now;
    }
    return running->held_until > now + unpaid() ? running->held_until : now + unpaid();
}

int64_t scheduler_blocks(void) { return blocks + granted - scheduler_budget; }

static void book_blocks(void) {
    running->debt = unpaid();
    blocks = scheduler_blocks();
    scheduler_budget = granted = 1 + port_random() % MAX_QUANTUM;
}

static void check_watchdogs(void) {
    if (critical_depth > 0 && running->debt > CONFIG_ESP_INT_WDT_TIMEOUT_MS * PORT_MILLISECOND) {
        port_panic("interrupt-watchdog", "Guru Meditation Error: Core  0 panic'ed (Interrupt wdt timeout on CPU0).");
    }
    /* The watchdog is fed by the idle task, which takes turns with others of its priority. */
    if (running->priority > tskIDLE_PRIORITY && running->busy > CONFIG_ESP_TASK_WDT_TIMEOUT_S * PORT_SECOND) {
        running->busy = 0;
        port_defect("task-watchdog", running->name);
    }
}

void port_sync(void) {
    if (running == NULL) {
        return; /* a constructor of the firmware's */
    }
    book_blocks();
    running->debt += CALL_NS;
    check_watchdogs();
    if (critical_depth > 0) {
        return;
    }
    schedule();
    while (port_wait(NULL, running->held_until)) {
    }
}

void port_spin(int64_t duration) {
    if (running != NULL) {
        running->debt += duration;
    }
    port_sync();
}

void port_busy_wait(int64_t duration) {
    busy_waited += duration;
    port_spin(duration);
}

int64_t scheduler_busy_wait(void) { return busy_waited; }

void port_hold(int64_t until) {
    if (running != NULL && until > running->held_until) {
        running->held_until = until;
        granted -= scheduler_budget;
        scheduler_budget = 0;
    }
}

bool port_wait(const void *object, int64_t deadline) {
    if (now >= deadline) {
        return false;
    }
    if (critical_depth > 0) {
        port_panic("blocked-in-critical-section", "abort() was called at PC 0x00000000 on core 0");
    }
    book_blocks();
    running->blocked = true;
    running->waits_for = object;
    running->wake_at = deadline;
    running->busy = 0;
    schedule();
    running->waits_for = NULL;
    return true;
}

void port_wake(const void *object, int64_t at) {
    for (TaskHandle_t task = tasks; task < tasks + task_slots; task++) {
        if (task->blocked && task->waits_for == object) {
            task->wake_at = earlier(task->wake_at, at);
        }
    }
}

static int64_t stall_after_waking(const void *object) {
#ifdef PORT_SANITIZED
    for (TaskHandle_t task = tasks; task < tasks + task_slots; task++) {
        if (task->blocked && task->waits_for == object && critical_depth == 0 && port_random() % LONG_STALL_ODDS == 0) {
            return port_random() % MAX_LONG_STALL_NS;
        }
    }
#endif
    (void)object;
    return port_random() % STALL_ODDS == 0 ? port_random() % MAX_STALL_NS : 0;
}

void port_signal(const void *object) {
    port_wake(object, now);
    port_spin(stall_after_waking(object));
}

int64_t port_deadline(TickType_t ticks) {
    if (ticks == portMAX_DELAY) {
        return PORT_NEVER;
    }
    return now - now % PORT_TICK + (int64_t)ticks * PORT_TICK;
}

void scheduler_yield(void) {
    make_ready(running);
    port_sync();
}

void vPortEnterCritical(portMUX_TYPE *lock) {
    (void)lock; /* no other task runs until the section ends, on either core */
    port_sync();
    critical_depth++;
}

void vPortExitCritical(portMUX_TYPE *lock) {
    (void)lock;
    configASSERT(critical_depth > 0);
    critical_depth--;
}

static void enter_task(void) {
    arrive();
    running->function(running->argument);
    char message[96];
    (void)snprintf(message, sizeof message, "FreeRTOS Task \"%s\" should not return, Aborting now!", running->name);
    port_panic("task-returned", message);
}

void scheduler_add(TaskHandle_t task) {
    size_t slot = (size_t)(task - tasks);
    task->stack = stacks[slot] + GUARD;
#ifdef PORT_SANITIZED
    if (slot < task_slots) {
        __asan_unpoison_memory_region(task->stack, HOST_STACK);
    }
#endif
    if (slot == task_slots) {
        mprotect(stacks[task_slots++], GUARD, PROT_NONE);
    }
    task->deepest = (uintptr_t)(task->stack + HOST_STACK);
    task->alive = true;
    getcontext(&task->context);
    task->context.uc_stack = (stack_t){.ss_sp = task->stack, .ss_size = HOST_STACK};
    makecontext(&task->context, enter_task, 0);
    /* Otherwise AddressSanitizer's swapcontext wipes the stack's red zones at every switch. */
    task->context.uc_stack = (stack_t){0};
    make_ready(task);
}

void scheduler_start(int64_t time, uint64_t seed) {
    now = time;
    random_state = seed;
    scheduler_budget = granted = 0;
    schedule();
    __builtin_unreachable();
}
