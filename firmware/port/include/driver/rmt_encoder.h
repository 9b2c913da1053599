#pragma once

#include "driver/rmt_common.h"

typedef enum { RMT_ENCODING_RESET = 0, RMT_ENCODING_COMPLETE = 1, RMT_ENCODING_MEM_FULL = 2 } rmt_encode_state_t;

typedef struct rmt_encoder_t rmt_encoder_t, *rmt_encoder_handle_t;
struct rmt_encoder_t {
    size_t (*encode)(rmt_encoder_t *encoder, rmt_channel_handle_t channel, const void *data, size_t size,
                     rmt_encode_state_t *state);
    esp_err_t (*reset)(rmt_encoder_t *encoder);
    esp_err_t (*del)(rmt_encoder_t *encoder);
};

typedef size_t (*rmt_encode_simple_cb_t)(const void *data, size_t size, size_t written, size_t room,
                                         rmt_symbol_word_t *symbols, bool *done, void *arg);

typedef struct {
    rmt_encode_simple_cb_t callback;
    void *arg;
    size_t min_chunk_size;
} rmt_simple_encoder_config_t;

typedef struct {
    rmt_symbol_word_t bit0, bit1;
    struct {
        uint32_t msb_first : 1;
    } flags;
} rmt_bytes_encoder_config_t;

typedef struct {
} rmt_copy_encoder_config_t;

esp_err_t rmt_new_simple_encoder(const rmt_simple_encoder_config_t *config, rmt_encoder_handle_t *created);
esp_err_t rmt_new_bytes_encoder(const rmt_bytes_encoder_config_t *config, rmt_encoder_handle_t *created);
esp_err_t rmt_new_copy_encoder(const rmt_copy_encoder_config_t *config, rmt_encoder_handle_t *created);
esp_err_t rmt_encoder_reset(rmt_encoder_handle_t encoder);
esp_err_t rmt_del_encoder(rmt_encoder_handle_t encoder);
