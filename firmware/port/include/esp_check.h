#pragma once

#include "esp_err.h"
#include "esp_log.h"

#define PORT_CHECK_(failed, tag, leave, format, ...)                                                                   \
    do {                                                                                                               \
        if (failed) {                                                                                                  \
            ESP_LOGE(tag, "%s(%d): " format, __func__, __LINE__, ##__VA_ARGS__);                                       \
            leave;                                                                                                     \
        }                                                                                                              \
    } while (0)

#define ESP_RETURN_ON_ERROR(call, tag, ...)                                                                            \
    do {                                                                                                               \
        esp_err_t checked_ = (call);                                                                                   \
        PORT_CHECK_(checked_ != ESP_OK, tag, return checked_, __VA_ARGS__);                                            \
    } while (0)

#define ESP_GOTO_ON_ERROR(call, label, tag, ...)                                                                       \
    do {                                                                                                               \
        esp_err_t checked_ = (call);                                                                                   \
        PORT_CHECK_(checked_ != ESP_OK, tag, ret = checked_; goto label, __VA_ARGS__);                                 \
    } while (0)

#define ESP_RETURN_ON_FALSE(holds, err, tag, ...) PORT_CHECK_(!(holds), tag, return err, __VA_ARGS__)
#define ESP_GOTO_ON_FALSE(holds, err, label, tag, ...) PORT_CHECK_(!(holds), tag, ret = (err); goto label, __VA_ARGS__)
