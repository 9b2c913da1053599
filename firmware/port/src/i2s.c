/* I2S in standard mode. Samples take their time, and with no microphone on the board, those read are silence. */
#include <string.h>

#include "driver/i2s_std.h"

#include "driver.h"

static const char TAG[] = "i2s_common";

enum { PORTS = 2, CHANNEL_HEAP = 500 };
enum direction { TX, RX };
enum state { REGISTERED, READY, RUNNING };

struct i2s_channel_obj_t {
    int port;
    enum direction direction;
    enum state state;
    i2s_std_config_t config;
    size_t buffer_frames;
    void *buffer;
    /* reached is the time of the last frame that was written or read. */
    int64_t reached;
};

static i2s_chan_handle_t channels[PORTS][2];

static esp_err_t add_channel(const i2s_chan_config_t *config, int port, enum direction direction,
                             i2s_chan_handle_t *added) {
    if (added == NULL) {
        return ESP_OK;
    }
    *added = channels[port][direction] = driver_alloc(sizeof **added, CHANNEL_HEAP);
    DRIVER_CHECK(*added, ESP_ERR_NO_MEM, "No memory for new channel");
    **added = (struct i2s_channel_obj_t){
        .port = port, .direction = direction, .buffer_frames = (size_t)config->dma_desc_num * config->dma_frame_num};
    return ESP_OK;
}

esp_err_t i2s_new_channel(const i2s_chan_config_t *config, i2s_chan_handle_t *tx, i2s_chan_handle_t *rx) {
    DRIVER_CHECK_ARG(config && (tx || rx), "input parameter is NULL");
    DRIVER_CHECK_ARG(config->id >= I2S_NUM_AUTO && config->id < PORTS, "invalid I2S port id");
    DRIVER_CHECK_ARG(config->dma_desc_num >= 2, "there should be at least 2 DMA buffers");
    port_sync();
    for (int port = 0; port < PORTS; port++) {
        bool taken = (tx && channels[port][TX]) || (rx && channels[port][RX]);
        if (!taken && (config->id == port || config->id == I2S_NUM_AUTO)) {
            esp_err_t err = add_channel(config, port, TX, tx);
            return err != ESP_OK ? err : add_channel(config, port, RX, rx);
        }
    }
    ESP_LOGE(TAG, "no available channel found");
    return ESP_ERR_NOT_FOUND;
}

static size_t frame_size(i2s_chan_handle_t channel) {
    return (size_t)channel->config.slot_cfg.data_bit_width / 8 * channel->config.slot_cfg.slot_mode;
}

static int64_t duration_of(i2s_chan_handle_t channel, size_t frames) {
    return (int64_t)frames * PORT_SECOND / channel->config.clk_cfg.sample_rate_hz;
}

/* has_clocks is false for the receiving half of a pair, which shares those of the other. */
static bool has_clocks(i2s_chan_handle_t channel) {
    return channel->direction == TX || channels[channel->port][TX] == NULL;
}

esp_err_t i2s_channel_init_std_mode(i2s_chan_handle_t channel, const i2s_std_config_t *config) {
    DRIVER_CHECK_ARG(channel, "input parameter 'handle' is NULL");
    DRIVER_CHECK(channel->state == REGISTERED, ESP_ERR_INVALID_STATE, "the channel has initialized already");
    const i2s_std_gpio_config_t *pins = &config->gpio_cfg;
    DRIVER_CHECK_ARG(pins->bclk == I2S_GPIO_UNUSED || GPIO_IS_VALID_GPIO(pins->bclk), "bclk invalid");
    DRIVER_CHECK_ARG(pins->ws == I2S_GPIO_UNUSED || GPIO_IS_VALID_GPIO(pins->ws), "ws invalid");
    channel->config = *config;
    DRIVER_CHECK_ARG(config->clk_cfg.sample_rate_hz > 0, "invalid sample rate");
    DRIVER_CHECK_ARG(config->slot_cfg.data_bit_width >= I2S_DATA_BIT_WIDTH_16BIT && frame_size(channel) > 0,
                     "invalid slot");
    channel->buffer = driver_alloc(channel->buffer_frames * frame_size(channel), 0);
    DRIVER_CHECK(channel->buffer, ESP_ERR_NO_MEM, "allocate DMA buffer failed");
    port_sync();
    if (channel->direction == TX) {
        pad_connect(TAG, pins->dout, "i2s", channel->port, false);
    }
    if (has_clocks(channel)) {
        pad_connect(TAG, pins->ws, "i2s.ws", channel->port, false);
        pad_connect(TAG, pins->bclk, "i2s.bclk", channel->port, false);
    }
    channel->state = READY;
    return ESP_OK;
}

esp_err_t i2s_del_channel(i2s_chan_handle_t channel) {
    DRIVER_CHECK_ARG(channel, "input parameter 'handle' is NULL");
    DRIVER_CHECK(channel->state != RUNNING, ESP_ERR_INVALID_STATE,
                 "the channel can't be deleted unless it is disabled");
    port_sync();
    if (channel->state == READY && channel->direction == TX) {
        pad_forget(channel->config.gpio_cfg.dout);
    }
    if (channel->state == READY && has_clocks(channel)) {
        pad_forget(channel->config.gpio_cfg.ws);
        pad_forget(channel->config.gpio_cfg.bclk);
    }
    channels[channel->port][channel->direction] = NULL;
    heap_caps_free(channel->buffer);
    heap_caps_free(channel);
    return ESP_OK;
}

esp_err_t i2s_channel_enable(i2s_chan_handle_t channel) {
    DRIVER_CHECK_ARG(channel, "input parameter 'handle' is NULL");
    DRIVER_CHECK(channel->state == READY, ESP_ERR_INVALID_STATE, "the channel has already enabled or not initialized");
    channel->state = RUNNING;
    channel->reached = port_now();
    return ESP_OK;
}

esp_err_t i2s_channel_disable(i2s_chan_handle_t channel) {
    DRIVER_CHECK_ARG(channel, "input parameter 'handle' is NULL");
    DRIVER_CHECK(channel->state == RUNNING, ESP_ERR_INVALID_STATE, "the channel has not been enabled yet");
    channel->state = READY;
    if (channel->direction == TX) {
        CHIP_POST("i2s.stop", .arg = {channel->port});
    }
    return ESP_OK;
}

static esp_err_t check_running(i2s_chan_handle_t channel, enum direction direction) {
    DRIVER_CHECK_ARG(channel, "input parameter 'handle' is NULL");
    DRIVER_CHECK_ARG(channel->direction == direction, "this channel is not %s channel", direction == TX ? "tx" : "rx");
    DRIVER_CHECK(channel->state == RUNNING, ESP_ERR_INVALID_STATE, "The channel is not enabled");
    port_sync();
    return ESP_OK;
}

/* pace sleeps until the buffer has room for so many bytes, or holds them. */
static void pace(i2s_chan_handle_t channel, size_t size, size_t *moved) {
    int64_t slack = duration_of(channel, channel->buffer_frames);
    int64_t oldest = port_now() - (channel->direction == RX ? slack : 0);
    channel->reached =
        (channel->reached > oldest ? channel->reached : oldest) + duration_of(channel, size / frame_size(channel));
    driver_await(channel->reached - (channel->direction == TX ? slack : 0), PORT_NEVER);
    if (moved != NULL) {
        *moved = size;
    }
}

esp_err_t i2s_channel_write(i2s_chan_handle_t channel, const void *data, size_t size, size_t *written,
                            uint32_t timeout_ms) {
    (void)timeout_ms;
    esp_err_t err = check_running(channel, TX);
    if (err == ESP_OK) {
        const i2s_std_config_t *config = &channel->config;
        CHIP_POST("i2s.play",
                  .arg = {channel->port, config->clk_cfg.sample_rate_hz, config->slot_cfg.data_bit_width / 8,
                          (int64_t)frame_size(channel)},
                  .data = data, .size = size);
        pace(channel, size, written);
    }
    return err;
}

esp_err_t i2s_channel_read(i2s_chan_handle_t channel, void *into, size_t size, size_t *read, uint32_t timeout_ms) {
    (void)timeout_ms;
    esp_err_t err = check_running(channel, RX);
    if (err == ESP_OK) {
        memset(into, 0, size);
        pace(channel, size, read);
    }
    return err;
}
