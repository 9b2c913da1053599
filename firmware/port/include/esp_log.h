#pragma once

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#include "esp_rom_sys.h"
#include "sdkconfig.h"

typedef enum {
    ESP_LOG_NONE,
    ESP_LOG_ERROR,
    ESP_LOG_WARN,
    ESP_LOG_INFO,
    ESP_LOG_DEBUG,
    ESP_LOG_VERBOSE
} esp_log_level_t;
typedef int (*vprintf_like_t)(const char *, va_list);

void esp_log_level_set(const char *tag, esp_log_level_t level);
esp_log_level_t esp_log_level_get(const char *tag);
vprintf_like_t esp_log_set_vprintf(vprintf_like_t next);
uint32_t esp_log_timestamp(void);
void esp_log_write(esp_log_level_t level, const char *tag, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#ifndef LOG_LOCAL_LEVEL
#define LOG_LOCAL_LEVEL CONFIG_LOG_MAXIMUM_LEVEL
#endif

#define PORT_LOG_(level, letter, tag, format, ...)                                                                     \
    do {                                                                                                               \
        if ((int)(LOG_LOCAL_LEVEL) >= (int)(level)) {                                                                  \
            esp_log_write(level, tag, letter " (%" PRIu32 ") %s: " format "\n", esp_log_timestamp(), tag,              \
                          ##__VA_ARGS__);                                                                              \
        }                                                                                                              \
    } while (0)

#define ESP_LOGE(tag, ...) PORT_LOG_(ESP_LOG_ERROR, "E", tag, __VA_ARGS__)
#define ESP_LOGW(tag, ...) PORT_LOG_(ESP_LOG_WARN, "W", tag, __VA_ARGS__)
#define ESP_LOGI(tag, ...) PORT_LOG_(ESP_LOG_INFO, "I", tag, __VA_ARGS__)
#define ESP_LOGD(tag, ...) PORT_LOG_(ESP_LOG_DEBUG, "D", tag, __VA_ARGS__)
#define ESP_LOGV(tag, ...) PORT_LOG_(ESP_LOG_VERBOSE, "V", tag, __VA_ARGS__)
