/* The C library's clocks and sleeps. Time zones are the real library's, which the seal leaves only the rules in TZ. */
#include <errno.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "freertos/task.h"
#include "port.h"

/* at_reset is what the wall clock read when the chip was reset. */
static int64_t at_reset;
static bool known;

void port_set_wall_clock(int64_t unix_ns) {
    at_reset = unix_ns - port_now();
    known = true;
    CHIP_POST("clock.set_epoch", .arg = {at_reset});
}

static int64_t wall_clock(void) {
    if (!known) {
        at_reset = CHIP_ASK("clock.epoch").value[0];
        known = true;
    }
    return at_reset + port_now();
}

time_t sealed_time(time_t *also) {
    time_t now = wall_clock() / PORT_SECOND;
    if (also != NULL) {
        *also = now;
    }
    return now;
}

int sealed_gettimeofday(struct timeval *time, void *zone) {
    (void)zone;
    int64_t now = wall_clock();
    if (time != NULL) {
        *time = (struct timeval){now / PORT_SECOND, now % PORT_SECOND / PORT_MICROSECOND};
    }
    return 0;
}

int sealed_settimeofday(const struct timeval *time, const void *zone) {
    (void)zone;
    if (time != NULL) {
        port_set_wall_clock(time->tv_sec * PORT_SECOND + time->tv_usec * PORT_MICROSECOND);
    }
    return 0;
}

int sealed_clock_gettime(clockid_t clock, struct timespec *time) {
    if (time == NULL || (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC)) {
        errno = EINVAL;
        return -1;
    }
    int64_t now = clock == CLOCK_REALTIME ? wall_clock() : port_now();
    *time = (struct timespec){now / PORT_SECOND, now % PORT_SECOND / PORT_MICROSECOND * PORT_MICROSECOND};
    return 0;
}

/* On the chip this is the time since the reset, in whole ticks. */
clock_t sealed_clock(void) { return port_now() / PORT_TICK * (CLOCKS_PER_SEC / configTICK_RATE_HZ); }

/* Less than a tick keeps the core busy. More sleeps to the first tick that is late enough. */
static void pause_for(int64_t duration) {
    if (duration < PORT_TICK) {
        port_busy_wait(duration);
        return;
    }
    for (int64_t end = port_now() + duration; port_now() < end;) {
        vTaskDelay((TickType_t)((end - port_now() + PORT_TICK - 1) / PORT_TICK));
    }
}

int sealed_usleep(useconds_t microseconds) {
    pause_for(microseconds * PORT_MICROSECOND);
    return 0;
}

unsigned sealed_sleep(unsigned seconds) {
    pause_for(seconds * PORT_SECOND);
    return 0;
}
