/* Nothing on the board sends to an RMT channel, so a receive never ends. */
#pragma once

#include "driver/rmt_common.h"

typedef struct {
    gpio_num_t gpio_num;
    rmt_clock_source_t clk_src;
    uint32_t resolution_hz;
    size_t mem_block_symbols;
    int intr_priority;
    struct {
        uint32_t invert_in : 1, with_dma : 1;
    } flags;
} rmt_rx_channel_config_t;

typedef struct {
    uint32_t signal_range_min_ns, signal_range_max_ns;
    struct {
        uint32_t en_partial_rx : 1;
    } flags;
} rmt_receive_config_t;

typedef struct {
    rmt_symbol_word_t *received_symbols;
    size_t num_symbols;
    struct {
        uint32_t is_last : 1;
    } flags;
} rmt_rx_done_event_data_t;

typedef bool (*rmt_rx_done_callback_t)(rmt_channel_handle_t channel, const rmt_rx_done_event_data_t *event, void *arg);

typedef struct {
    rmt_rx_done_callback_t on_recv_done;
} rmt_rx_event_callbacks_t;

esp_err_t rmt_new_rx_channel(const rmt_rx_channel_config_t *config, rmt_channel_handle_t *created);
esp_err_t rmt_rx_register_event_callbacks(rmt_channel_handle_t channel, const rmt_rx_event_callbacks_t *callbacks,
                                          void *arg);
esp_err_t rmt_receive(rmt_channel_handle_t channel, void *into, size_t room, const rmt_receive_config_t *config);
