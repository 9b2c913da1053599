/* RMT's stock encoders. The channel's memory never fills, so each finishes in one call. */
#include "driver/rmt_encoder.h"

#include "driver.h"

static const char TAG[] = "rmt";

enum { DEFAULT_CHUNK = 64, BITS = 8 };

struct encoder {
    rmt_encoder_t base;
    rmt_bytes_encoder_config_t bytes;
    rmt_simple_encoder_config_t simple;
    /* chunk has the simple encoder's min_chunk_size, which is all that its callback may count on. */
    rmt_symbol_word_t chunk[];
};

static size_t encode_simple(rmt_encoder_t *base, rmt_channel_handle_t channel, const void *data, size_t size,
                            rmt_encode_state_t *state) {
    struct encoder *encoder = (struct encoder *)base;
    size_t written = 0;
    for (bool done = false; !done;) {
        size_t count = encoder->simple.callback(data, size, written, encoder->simple.min_chunk_size, encoder->chunk,
                                                &done, encoder->simple.arg);
        if (count == 0 && !done) {
            ESP_LOGE(TAG, "rmt_encoder_simple: encoder callback returned 0");
            break;
        }
        rmt_put(channel, encoder->chunk, count);
        written += count;
    }
    *state = RMT_ENCODING_COMPLETE;
    return written;
}

static size_t encode_bytes(rmt_encoder_t *base, rmt_channel_handle_t channel, const void *data, size_t size,
                           rmt_encode_state_t *state) {
    const rmt_bytes_encoder_config_t *config = &((struct encoder *)base)->bytes;
    for (size_t i = 0; i < size * BITS; i++) {
        size_t bit = config->flags.msb_first ? BITS - 1 - i % BITS : i % BITS;
        rmt_put(channel, (((const uint8_t *)data)[i / BITS] & BIT(bit)) != 0 ? &config->bit1 : &config->bit0, 1);
    }
    *state = RMT_ENCODING_COMPLETE;
    return size * BITS;
}

static size_t encode_copy(rmt_encoder_t *base, rmt_channel_handle_t channel, const void *data, size_t size,
                          rmt_encode_state_t *state) {
    (void)base;
    rmt_put(channel, data, size / sizeof(rmt_symbol_word_t));
    *state = RMT_ENCODING_COMPLETE;
    return size / sizeof(rmt_symbol_word_t);
}

static esp_err_t reset_encoder(rmt_encoder_t *base) {
    (void)base; /* no encoder keeps anything between calls */
    return ESP_OK;
}

static esp_err_t free_encoder(rmt_encoder_t *base) {
    heap_caps_free(base);
    return ESP_OK;
}

static esp_err_t new_encoder(struct encoder wanted, rmt_encoder_handle_t *created) {
    struct encoder *encoder = driver_alloc(sizeof wanted, wanted.simple.min_chunk_size * sizeof(rmt_symbol_word_t));
    DRIVER_CHECK(encoder, ESP_ERR_NO_MEM, "no mem for encoder");
    wanted.base.reset = reset_encoder;
    wanted.base.del = free_encoder;
    *encoder = wanted;
    *created = &encoder->base;
    return ESP_OK;
}

esp_err_t rmt_new_simple_encoder(const rmt_simple_encoder_config_t *config, rmt_encoder_handle_t *created) {
    DRIVER_CHECK_ARG(config && created, "invalid argument");
    struct encoder wanted = {.base.encode = encode_simple, .simple = *config};
    if (config->min_chunk_size == 0) {
        wanted.simple.min_chunk_size = DEFAULT_CHUNK;
    }
    return new_encoder(wanted, created);
}

esp_err_t rmt_new_bytes_encoder(const rmt_bytes_encoder_config_t *config, rmt_encoder_handle_t *created) {
    DRIVER_CHECK_ARG(config && created, "invalid argument");
    return new_encoder((struct encoder){.base.encode = encode_bytes, .bytes = *config}, created);
}

esp_err_t rmt_new_copy_encoder(const rmt_copy_encoder_config_t *config, rmt_encoder_handle_t *created) {
    DRIVER_CHECK_ARG(config && created, "invalid argument");
    return new_encoder((struct encoder){.base.encode = encode_copy}, created);
}

esp_err_t rmt_encoder_reset(rmt_encoder_handle_t encoder) {
    DRIVER_CHECK_ARG(encoder, "invalid argument");
    return encoder->reset(encoder);
}

esp_err_t rmt_del_encoder(rmt_encoder_handle_t encoder) {
    DRIVER_CHECK_ARG(encoder, "invalid argument");
    return encoder->del(encoder);
}
