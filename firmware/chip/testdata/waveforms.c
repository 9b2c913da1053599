#include <math.h>

#include "check.h"
#include "driver/i2s_std.h"
#include "driver/rmt_rx.h"
#include "driver/rmt_tx.h"
#include "esp_heap_caps.h"
#include "esp_timer.h"

static const rmt_bytes_encoder_config_t ws2812 = {
    .bit0 = {.level0 = 1, .duration0 = 4, .duration1 = 8},
    .bit1 = {.level0 = 1, .duration0 = 8, .duration1 = 4},
    .flags.msb_first = 1,
};

static size_t encode_bit(const void *data, size_t size, size_t written, size_t room, rmt_symbol_word_t *symbols,
                         bool *done, void *arg) {
    CHECK(room >= 1 && arg == NULL);
    symbols[0] = (((const uint8_t *)data)[written / 8] << written % 8 & 0x80) != 0 ? ws2812.bit1 : ws2812.bit0;
    *done = written + 1 == size * 8;
    return 1;
}

static void transmit(void) {
    static const uint8_t grb[] = {1, 2, 0x83};
    const rmt_transmit_config_t once = {0};
    rmt_tx_channel_config_t config = {
        .gpio_num = 48, .resolution_hz = 10000000, .mem_block_symbols = 46, .trans_queue_depth = 1};
    rmt_channel_handle_t channel, second;
    CHECK(rmt_new_tx_channel(&config, &channel) == ESP_ERR_INVALID_ARG);
    config.mem_block_symbols = 4 * 48;
    CHECK(rmt_new_tx_channel(&config, &channel) == ESP_OK);
    CHECK(rmt_new_tx_channel(&config, &second) == ESP_ERR_NOT_FOUND);

    rmt_encoder_handle_t simple, bytes, copy;
    rmt_new_simple_encoder(&(rmt_simple_encoder_config_t){.callback = encode_bit}, &simple);
    rmt_new_bytes_encoder(&ws2812, &bytes);
    rmt_new_copy_encoder(&(rmt_copy_encoder_config_t){}, &copy);
    CHECK(rmt_transmit(channel, simple, grb, 0, &once) == ESP_ERR_INVALID_ARG);
    CHECK(rmt_transmit(channel, simple, grb, sizeof grb, &once) == ESP_OK);
    CHECK(rmt_tx_wait_all_done(channel, 20) == ESP_ERR_TIMEOUT);
    CHECK(rmt_enable(channel) == ESP_OK);
    CHECK(rmt_enable(channel) == ESP_ERR_INVALID_STATE);
    rmt_transmit(channel, bytes, grb, sizeof grb, &once);
    CHECK(rmt_tx_wait_all_done(channel, 20) == ESP_OK);

    const rmt_symbol_word_t mark = {.level0 = 1, .duration0 = 10000, .duration1 = 30000};
    rmt_apply_carrier(channel, &(rmt_carrier_config_t){.frequency_hz = 38000, .duty_cycle = 0.5F});
    int64_t began = esp_timer_get_time();
    rmt_transmit(channel, copy, &mark, sizeof mark, &once);
    CHECK(rmt_tx_wait_all_done(channel, -1) == ESP_OK);
    CHECK((esp_timer_get_time() - began) / 1000 == 4);

    CHECK(rmt_del_channel(channel) == ESP_ERR_INVALID_STATE);
    CHECK(rmt_disable(channel) == ESP_OK && rmt_del_channel(channel) == ESP_OK);
    CHECK(rmt_encoder_reset(bytes) == ESP_OK);
    CHECK(rmt_del_encoder(simple) == ESP_OK && rmt_del_encoder(bytes) == ESP_OK && rmt_del_encoder(copy) == ESP_OK);
}

static void receive(void) {
    rmt_channel_handle_t channel;
    rmt_symbol_word_t symbols[64];
    rmt_receive_config_t range = {.signal_range_min_ns = 1000, .signal_range_max_ns = 12000000};
    rmt_new_rx_channel(&(rmt_rx_channel_config_t){.gpio_num = 9, .resolution_hz = 1000000, .mem_block_symbols = 64},
                       &channel);
    CHECK(rmt_rx_register_event_callbacks(channel, &(rmt_rx_event_callbacks_t){0}, NULL) == ESP_OK);
    CHECK(rmt_receive(channel, symbols, sizeof symbols, &range) == ESP_ERR_INVALID_STATE);
    rmt_enable(channel);
    CHECK(rmt_receive(channel, symbols, sizeof symbols, &range) == ESP_OK);
    CHECK(rmt_receive(channel, symbols, sizeof symbols, &range) == ESP_ERR_INVALID_STATE);
    range.signal_range_max_ns = 40000000;
    CHECK(rmt_receive(channel, symbols, sizeof symbols, &range) == ESP_ERR_INVALID_ARG);
    rmt_disable(channel);
    rmt_del_channel(channel);
}

enum { RATE = 16000, FRAMES = 160 };
static int16_t samples[FRAMES][2];

static esp_err_t play(i2s_chan_handle_t channel, int hertz) {
    for (int i = 0; i < FRAMES; i++) {
        samples[i][0] = (int16_t)(20000 * sin(2 * M_PI * hertz * i / RATE));
    }
    return i2s_channel_write(channel, samples, sizeof samples, NULL, 1000);
}

static void sound(void) {
    i2s_chan_handle_t tx, rx, second;
    i2s_chan_config_t port = I2S_CHANNEL_DEFAULT_CONFIG(I2S_NUM_2, I2S_ROLE_MASTER);
    CHECK(i2s_new_channel(&port, &tx, NULL) == ESP_ERR_INVALID_ARG);
    port.id = I2S_NUM_0;
    CHECK(i2s_new_channel(&port, &tx, &rx) == ESP_OK);
    CHECK(i2s_new_channel(&port, &second, NULL) == ESP_ERR_NOT_FOUND);
    CHECK(i2s_channel_enable(tx) == ESP_ERR_INVALID_STATE);
    const i2s_std_config_t config = {
        .clk_cfg = I2S_STD_CLK_DEFAULT_CONFIG(RATE),
        .slot_cfg = I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(I2S_DATA_BIT_WIDTH_16BIT, I2S_SLOT_MODE_STEREO),
        .gpio_cfg = {.mclk = I2S_GPIO_UNUSED, .bclk = 1, .ws = 2, .dout = 3, .din = 4},
    };
    CHECK(i2s_channel_init_std_mode(tx, &config) == ESP_OK && i2s_channel_init_std_mode(rx, &config) == ESP_OK);
    CHECK(play(tx, 440) == ESP_ERR_INVALID_STATE);
    i2s_channel_enable(tx);
    int64_t began = esp_timer_get_time();
    for (int i = 0; i < 20; i++) {
        CHECK(play(tx, 440) == ESP_OK);
    }
    CHECK((esp_timer_get_time() - began) / 1000 == 200 - 90); /* the buffers hold the rest */
    play(tx, 0);
    play(tx, 3000);

    size_t size = 0;
    i2s_channel_enable(rx);
    CHECK(i2s_channel_read(tx, samples, sizeof samples, &size, 1000) == ESP_ERR_INVALID_ARG);
    CHECK(i2s_channel_read(rx, samples, sizeof samples, &size, 1000) == ESP_OK);
    CHECK(size == sizeof samples && samples[1][0] == 0);
    CHECK(i2s_del_channel(tx) == ESP_ERR_INVALID_STATE);
    CHECK(i2s_channel_disable(tx) == ESP_OK && i2s_channel_disable(rx) == ESP_OK);
    CHECK(i2s_del_channel(tx) == ESP_OK && i2s_del_channel(rx) == ESP_OK);
}

void app_main(void) {
    size_t heap = heap_caps_get_free_size(MALLOC_CAP_INTERNAL);
    transmit();
    receive();
    sound();
    CHECK(heap_caps_get_free_size(MALLOC_CAP_INTERNAL) == heap);
    DONE();
}
