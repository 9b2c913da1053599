/* RMT's channels. A frame is encoded at once, and takes its time on the wire. */
#include "driver/rmt_rx.h"
#include "driver/rmt_tx.h"

#include "driver.h"

static const char TAG[] = "rmt";

/* Each direction has four blocks of memory. A channel takes one, and those after it that it needs. */
enum { BLOCKS_EACH_WAY = 4, CHANNEL_HEAP = 600 };
/* The limits of a receiver's filter, which counts at 80 MHz, and of its idle counter. */
enum { MAX_FILTER_NS = 3187, MAX_IDLE_TICKS = 32767 };

struct rmt_channel_t {
    int id, pin;
    unsigned blocks;
    uint32_t resolution_hz, carrier_hz;
    bool transmits, enabled, receiving;
    /* queued is set while a frame waits for the channel to be enabled. */
    bool queued;
    int64_t sent_at;
};

static unsigned blocks_in_use;

static esp_err_t new_channel(struct rmt_channel_t wanted, size_t symbols, bool dma, rmt_channel_handle_t *created) {
    DRIVER_CHECK_ARG(GPIO_IS_VALID_GPIO(wanted.pin), "invalid GPIO number %d", wanted.pin);
    DRIVER_CHECK_ARG(symbols % 2 == 0 && symbols >= SOC_RMT_MEM_WORDS_PER_CHANNEL,
                     "mem_block_symbols must be even and at least %d", SOC_RMT_MEM_WORDS_PER_CHANNEL);
    port_sync();
    size_t count = dma ? 1 : (symbols + SOC_RMT_MEM_WORDS_PER_CHANNEL - 1) / SOC_RMT_MEM_WORDS_PER_CHANNEL;
    size_t end = wanted.transmits ? BLOCKS_EACH_WAY : 2 * BLOCKS_EACH_WAY;
    /* Only the last channel of each direction has DMA. */
    for (size_t id = end - (dma ? 1 : BLOCKS_EACH_WAY); id < end && id + count <= 2 * (size_t)BLOCKS_EACH_WAY; id++) {
        wanted.id = (int)id;
        wanted.blocks = ((1U << count) - 1) << id;
        if ((blocks_in_use & wanted.blocks) == 0) {
            blocks_in_use |= wanted.blocks;
            *created = driver_alloc(sizeof wanted, CHANNEL_HEAP);
            if (*created == NULL) {
                blocks_in_use &= ~wanted.blocks;
            }
            DRIVER_CHECK(*created, ESP_ERR_NO_MEM, "no mem for channel");
            **created = wanted;
            return ESP_OK;
        }
    }
    ESP_LOGE(TAG, "no free %s channels", wanted.transmits ? "tx" : "rx");
    return ESP_ERR_NOT_FOUND;
}

esp_err_t rmt_new_tx_channel(const rmt_tx_channel_config_t *config, rmt_channel_handle_t *created) {
    DRIVER_CHECK_ARG(config && created && config->resolution_hz && config->trans_queue_depth, "invalid argument");
    struct rmt_channel_t wanted = {.pin = config->gpio_num, .resolution_hz = config->resolution_hz, .transmits = true};
    esp_err_t err = new_channel(wanted, config->mem_block_symbols, config->flags.with_dma, created);
    if (err == ESP_OK) {
        pad_connect(TAG, wanted.pin, "rmt", (*created)->id, config->flags.invert_out);
    }
    return err;
}

esp_err_t rmt_new_rx_channel(const rmt_rx_channel_config_t *config, rmt_channel_handle_t *created) {
    DRIVER_CHECK_ARG(config && created && config->resolution_hz, "invalid argument");
    struct rmt_channel_t wanted = {.pin = config->gpio_num, .resolution_hz = config->resolution_hz};
    return new_channel(wanted, config->mem_block_symbols, config->flags.with_dma, created);
}

esp_err_t rmt_del_channel(rmt_channel_handle_t channel) {
    DRIVER_CHECK_ARG(channel, "invalid argument");
    DRIVER_CHECK(!channel->enabled, ESP_ERR_INVALID_STATE, "channel not in init state");
    port_sync();
    if (channel->transmits) {
        pad_release(channel->pin);
        CHIP_POST("rmt.discard", .arg = {channel->id});
    }
    blocks_in_use &= ~channel->blocks;
    heap_caps_free(channel);
    return ESP_OK;
}

esp_err_t rmt_apply_carrier(rmt_channel_handle_t channel, const rmt_carrier_config_t *config) {
    DRIVER_CHECK_ARG(channel, "invalid argument");
    channel->carrier_hz = config != NULL ? config->frequency_hz : 0;
    return ESP_OK;
}

void rmt_put(rmt_channel_handle_t channel, const rmt_symbol_word_t *symbols, size_t count) {
    CHIP_POST("rmt.put", .arg = {channel->id}, .data = symbols, .size = count * sizeof *symbols);
}

static void send_queued(rmt_channel_handle_t channel) {
    port_sync();
    if (channel->enabled && channel->queued) {
        channel->queued = false;
        channel->sent_at =
            CHIP_ASK("rmt.send", .arg = {channel->id, channel->resolution_hz, channel->carrier_hz, channel->sent_at})
                .value[0];
    }
}

esp_err_t rmt_enable(rmt_channel_handle_t channel) {
    DRIVER_CHECK_ARG(channel, "invalid argument");
    DRIVER_CHECK(!channel->enabled, ESP_ERR_INVALID_STATE, "channel not in init state");
    channel->enabled = true;
    send_queued(channel);
    return ESP_OK;
}

esp_err_t rmt_disable(rmt_channel_handle_t channel) {
    DRIVER_CHECK_ARG(channel, "invalid argument");
    DRIVER_CHECK(channel->enabled, ESP_ERR_INVALID_STATE, "channel can't be disabled in state 0");
    channel->enabled = channel->receiving = false;
    return ESP_OK;
}

esp_err_t rmt_transmit(rmt_channel_handle_t channel, rmt_encoder_handle_t encoder, const void *data, size_t size,
                       const rmt_transmit_config_t *config) {
    DRIVER_CHECK_ARG(channel && encoder && data && size && config, "invalid argument");
    DRIVER_CHECK_ARG(channel->transmits, "invalid channel direction");
    DRIVER_CHECK(config->loop_count == 0 || config->loop_count == 1, ESP_ERR_NOT_SUPPORTED,
                 "loop count is not supported");
    for (rmt_encode_state_t state = RMT_ENCODING_RESET; (state & RMT_ENCODING_COMPLETE) == 0;) {
        encoder->encode(encoder, channel, data, size, &state);
    }
    channel->queued = true;
    send_queued(channel);
    return ESP_OK;
}

esp_err_t rmt_tx_wait_all_done(rmt_channel_handle_t channel, int timeout_ms) {
    DRIVER_CHECK_ARG(channel, "invalid argument");
    port_sync();
    bool sent = driver_await(channel->queued ? PORT_NEVER : channel->sent_at, driver_deadline(timeout_ms));
    DRIVER_CHECK(sent, ESP_ERR_TIMEOUT, "flush timeout");
    return ESP_OK;
}

esp_err_t rmt_rx_register_event_callbacks(rmt_channel_handle_t channel, const rmt_rx_event_callbacks_t *callbacks,
                                          void *arg) {
    (void)arg;
    DRIVER_CHECK_ARG(channel && callbacks, "invalid argument");
    DRIVER_CHECK_ARG(!channel->transmits, "invalid channel direction");
    return ESP_OK;
}

esp_err_t rmt_receive(rmt_channel_handle_t channel, void *into, size_t room, const rmt_receive_config_t *config) {
    DRIVER_CHECK_ARG(channel && into && room && config, "invalid argument");
    DRIVER_CHECK_ARG(!channel->transmits, "invalid channel direction");
    DRIVER_CHECK_ARG(config->signal_range_min_ns <= MAX_FILTER_NS, "signal_range_min_ns too big");
    DRIVER_CHECK_ARG((int64_t)config->signal_range_max_ns * channel->resolution_hz / PORT_SECOND <= MAX_IDLE_TICKS,
                     "signal_range_max_ns too big");
    DRIVER_CHECK(channel->enabled && !channel->receiving, ESP_ERR_INVALID_STATE, "channel not in enable state");
    channel->receiving = true;
    return ESP_OK;
}
