#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "check.h"
#include "esp_ota_ops.h"
#include "esp_timer.h"

static void clocks(void) {
    CHECK_RANGE(time(NULL), 0, 1);
    settimeofday(&(struct timeval){.tv_sec = 1700000000}, NULL);
    usleep(1500);
    struct timeval now;
    gettimeofday(&now, NULL);
    CHECK_EQUAL(now.tv_sec, 1700000000);
    CHECK_RANGE(now.tv_usec, 1500, 1600);

    int64_t before = esp_timer_get_time();
    usleep(20000);
    CHECK_RANGE(esp_timer_get_time() - before, 20000, 30100);
    struct timespec uptime;
    CHECK(clock_gettime(CLOCK_MONOTONIC, &uptime) == 0 && uptime.tv_sec == 0);
    CHECK_RANGE(uptime.tv_nsec / 1000 - clock(), 0, 10000);

    char text[32];
    setenv("TZ", "CST-8", 1);
    tzset();
    strftime(text, sizeof text, "%F %R %Z", localtime(&now.tv_sec));
    CHECK(strcmp(text, "2023-11-15 06:13 CST") == 0);
    /* The chip has no zone files. */
    setenv("TZ", "Asia/Shanghai", 1);
    tzset();
    CHECK_EQUAL(localtime(&now.tv_sec)->tm_hour, 22);
}

void app_main(void) {
    clocks();
    CHECK(system(NULL) == 0);
    CHECK(system("true") == -1 && errno == ENOSYS);
    CHECK(popen("true", "r") == NULL);
    CHECK(tmpfile() == NULL);
    CHECK(getenv("PATH") == NULL);
    CHECK(setlocale(LC_ALL, "C.UTF-8") == NULL);
    CHECK(getchar() == EOF && errno == EAGAIN);

    char text[4];
    CHECK(strlcpy(text, "ab", sizeof text) == 2 && strlcat(text, "cde", sizeof text) == 5 && strcmp(text, "abc") == 0);
    CHECK(strcmp(esp_app_get_description()->version, "test") == 0);
    CHECK(strcmp(esp_ota_get_next_update_partition(NULL)->label, "ota_1") == 0);
    DONE();
}
