#pragma once

#include <stddef.h>

#include "driver/gpio.h"

typedef struct rmt_channel_t *rmt_channel_handle_t;
typedef enum { RMT_CLK_SRC_DEFAULT = 4 } rmt_clock_source_t;

typedef union {
    struct {
        uint16_t duration0 : 15, level0 : 1, duration1 : 15, level1 : 1;
    };
    uint32_t val;
} rmt_symbol_word_t;

typedef struct {
    uint32_t frequency_hz;
    float duty_cycle;
    struct {
        uint32_t polarity_active_low : 1, always_on : 1;
    } flags;
} rmt_carrier_config_t;

esp_err_t rmt_apply_carrier(rmt_channel_handle_t channel, const rmt_carrier_config_t *config);
esp_err_t rmt_enable(rmt_channel_handle_t channel);
esp_err_t rmt_disable(rmt_channel_handle_t channel);
esp_err_t rmt_del_channel(rmt_channel_handle_t channel);
