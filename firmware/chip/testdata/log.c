/* The log, and the chip's C where the host's differs. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "esp_log.h"
#include "esp_timer.h"

static int shout(const char *format, va_list arguments) {
    fputs("!", stdout);
    return vprintf(format, arguments);
}

static void widths(void) {
    char text[96];
    int32_t negative = -5;
    snprintf(text, sizeof text, "%ld %%ld %-4lx|%lld %" PRId64 " %.1lf", negative, (uint32_t)255, -1LL, INT64_MIN, 0.5);
    CHECK(strcmp(text, "-5 %ld ff  |-1 -9223372036854775808 0.5") == 0);
    ESP_LOGI("long", "%ld", negative);

    const char *volatile huge = "4294967301", *volatile low = "-2147483649", *volatile minus = " -2";
    CHECK(strtol(huge, NULL, 10) == INT32_MAX && errno == ERANGE);
    CHECK_EQUAL(atoi(huge), INT32_MAX);
    CHECK_EQUAL(strtol(low, NULL, 10), INT32_MIN);
    CHECK_EQUAL(strtoul(huge, NULL, 10), UINT32_MAX);
    errno = 0;
    CHECK(strtoul(minus, NULL, 10) == UINT32_MAX - 1 && errno == 0);
    CHECK((char)0xff > 0);
}

void app_main(void) {
    printf("built %s in %s\n", __DATE__, __FILE__);
    ESP_LOGD("a", "debug");
    ESP_LOGW("a", "warning %d", 1);
    esp_log_level_set("a", ESP_LOG_ERROR);
    ESP_LOGW("a", "hidden");
    ESP_LOGI("b", "shown");
    vprintf_like_t plain = esp_log_set_vprintf(shout);
    ESP_LOGE("a", "%s", esp_err_to_name(ESP_ERR_TIMEOUT));
    esp_log_set_vprintf(plain);
    widths();

    int64_t began = esp_timer_get_time();
    printf("%1150s\n", "");
    CHECK_RANGE(esp_timer_get_time() - began, 88000, 101000); /* 100 ms at 115200 baud, less what the FIFO holds */
    DONE();
}
