/* What the port's files share. Firmware never includes this.
 *
 * A function named sealed_X replaces the C library's X in the firmware, and only there: the build renames the
 * firmware's imports. The port itself calls the real library.
 *
 * The build defines PORT_SANITIZED when the firmware, and never the port, is compiled with the sanitizers.
 *
 * All tasks run in one thread. The port's code is never preempted, except inside a function marked "may switch". */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "esp_err.h"
#include "freertos/FreeRTOS.h"

/* Times are nanoseconds since the chip's reset. */
#define PORT_MICROSECOND INT64_C(1000)
#define PORT_MILLISECOND INT64_C(1000000)
#define PORT_SECOND INT64_C(1000000000)
#define PORT_TICK (PORT_SECOND / configTICK_RATE_HZ)
#define PORT_NEVER INT64_MAX

#define PORT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* ---- Calls to package chip, which has a handler for each name (link.c) ---- */

struct chip_call {
    const char *name;
    int64_t arg[8];
    const char *text[3];
    const void *data;
    size_t size;
    /* The answer's data goes here. What does not fit is dropped. */
    void *into;
    size_t room;
};

struct chip_answer {
    /* status is an esp_err_t or an errno, as the call defines. */
    int status;
    int64_t value[4];
    /* size is that of the answer's whole data, which may be more than there was room for. */
    size_t size;
};

/* CHIP_POST("gpio.write", .arg = {pin, level}) waits for no answer, which makes it far cheaper. */
#define CHIP_POST(...) chip_post(&(struct chip_call){.name = __VA_ARGS__})
/* CHIP_ASK("gpio.read", .arg = {pin}).value[0]. It may switch, but only if the handler answers later. */
#define CHIP_ASK(...) chip_ask(&(struct chip_call){.name = __VA_ARGS__})

void chip_post(const struct chip_call *call);
struct chip_answer chip_ask(const struct chip_call *call);
/* chip_print sends text to the console. */
void chip_print(const char *text, size_t size);
/* chip_socket_is_quiet reports whether a socket is known, without asking, to have nothing to be received. */
bool chip_socket_is_quiet(int fd);
/* chip_end sends what was posted, and ends the process. */
_Noreturn void chip_end(void);

/* The descriptors of the link's two pipes. */
enum { FROM_CHIP = 3, TO_CHIP = 4 };

/* link_start waits for the first step, and returns its time. */
int64_t link_start(void);
/* link_reach reports whether the clock may go on to a time. If not, it has waited for the next step. */
bool link_reach(int64_t time);

/* ---- Time and tasks (scheduler.c) ---- */

/* port_now is the running task's time, with the work that it has yet to pay for. */
int64_t port_now(void);
/* port_sync pays for the running task's work, so that what it does next happens in order. May switch. */
void port_sync(void);
/* port_spin keeps the running task's core busy. May switch. */
void port_spin(int64_t duration);
/* port_busy_wait is port_spin for a delay that the firmware asked for, which is counted. May switch. */
void port_busy_wait(int64_t duration);
/* port_hold has the running task sleep until a time, once it is back in the firmware. It is for callbacks from the
 * C library, which must not switch. */
void port_hold(int64_t until);
/* port_wait blocks until port_wake(object) or the deadline. It returns false if that had already passed. May switch. */
bool port_wait(const void *object, int64_t deadline);
/* port_wake readies, at a time or at once if that has passed, the tasks that wait for an object. */
void port_wake(const void *object, int64_t at);
/* port_signal wakes an object's waiters, who may then run first. May switch. */
void port_signal(const void *object);
/* port_deadline is when a wait of so many ticks ends. */
int64_t port_deadline(TickType_t ticks);
/* port_random is the next number of the boot's seeded sequence. */
uint32_t port_random(void);

/* ---- The wall clock (time.c) ---- */

/* port_set_wall_clock sets what time() counts from. It starts at 1970 at power-on, and outlives other resets. */
void port_set_wall_clock(int64_t unix_ns);

/* ---- The heap (heap.c) ---- */

/* These are the firmware's heap, for all that ESP-IDF would take from it. */
void *sealed_malloc(size_t size);
void *sealed_calloc(size_t count, size_t size);
void *sealed_realloc(void *memory, size_t size);
void sealed_free(void *memory);
char *sealed_strdup(const char *text);

/* heap_touch lets AddressSanitizer, which does not see the port's own reads, report a handle that was freed. */
void heap_touch(const void *handle);

struct heap_use {
    int64_t now, peak;
};
struct heap_use heap_use(void);

/* ---- The chip's long, which has 32 bits (long.c) ---- */

/* CHIP_FORMAT(format) declares chip_format, a format for printf that reads each long as the chip would. */
#define CHIP_FORMAT(format)                                                                                            \
    char chip_format[strlen(format) + 1];                                                                              \
    narrow_longs(chip_format, format)
void narrow_longs(char *narrowed, const char *format);
int sealed_vprintf(const char *format, va_list arguments);

/* ---- The profile (profile.c) ---- */

/* port_work charges the running task for a library's blocks that were not counted. May switch. */
void port_work(int64_t blocks);
/* profile_take books heap to the firmware's code that asked for it, and returns that site for profile_give_back. */
uint32_t profile_take(size_t bytes);
void profile_give_back(uint32_t site, size_t bytes);
void profile_report(void);
/* profile_report_reached tells the chip of the blocks that have newly run. */
void profile_report_reached(void);

/* ---- Defects (panic.c) ---- */

/* port_defect reports the running task's stack, with a kind such as "task-watchdog". */
void port_defect(const char *kind, const char *detail);
/* port_panic does the same, and resets the chip. The message is what the console shows first. */
_Noreturn void port_panic(const char *kind, const char *message);

/* ---- Error names (err.c) ---- */

struct port_error {
    esp_err_t code;
    const char *name;
};

/* PORT_ERRORS(PORT_ERROR(ESP_ERR_X), ...), once in a file, makes codes known to esp_err_to_name. */
#define PORT_ERRORS(...) __attribute__((used, section("port_errors"))) static struct port_error errors[] = {__VA_ARGS__}
#define PORT_ERROR(code)                                                                                               \
    { code, #code }

/* ---- Start-up, in the order of main.c ---- */

/* spawn_copies returns only in a copy of the process, once for each boot. */
void spawn_copies(void);
void console_start(void);
void panic_start(void);
void profile_start(void);
void seal_start(void);
_Noreturn void scheduler_start(int64_t now, uint64_t seed);
