/* LEDC, the PWM controller. */
#include "driver/ledc.h"

#include "driver.h"

static const char TAG[] = "ledc";

static bool started;

static esp_err_t check_channel(ledc_mode_t mode, ledc_channel_t channel) {
    DRIVER_CHECK_ARG(mode < LEDC_SPEED_MODE_MAX, "speed_mode argument is invalid");
    DRIVER_CHECK_ARG(channel < LEDC_CHANNEL_MAX, "channel argument is invalid");
    DRIVER_CHECK(started, ESP_ERR_INVALID_STATE, "LEDC is not initialized");
    port_sync();
    return ESP_OK;
}

esp_err_t ledc_timer_config(const ledc_timer_config_t *config) {
    DRIVER_CHECK_ARG(config, "timer_conf argument is invalid");
    DRIVER_CHECK_ARG(config->speed_mode < LEDC_SPEED_MODE_MAX, "speed_mode argument is invalid");
    DRIVER_CHECK_ARG(config->timer_num < LEDC_TIMER_MAX, "timer_num argument is invalid");
    if (config->freq_hz == 0 || config->duty_resolution == 0 || config->duty_resolution >= LEDC_TIMER_BIT_MAX) {
        ESP_LOGE(TAG, "freq_hz=%" PRIu32 " duty_resolution=%u", config->freq_hz, config->duty_resolution);
        return ESP_ERR_INVALID_ARG;
    }
    started = true;
    port_sync();
    char refusal[128] = "";
    CHIP_ASK("ledc.timer", .arg = {config->timer_num, config->freq_hz, config->duty_resolution}, .into = refusal,
             .room = sizeof refusal - 1);
    DRIVER_CHECK(refusal[0] == '\0', ESP_FAIL, "%s", refusal);
    return ESP_OK;
}

esp_err_t ledc_channel_config(const ledc_channel_config_t *config) {
    DRIVER_CHECK_ARG(config, "ledc_conf argument is invalid");
    DRIVER_CHECK_ARG(config->channel < LEDC_CHANNEL_MAX, "ledc_channel argument is invalid");
    DRIVER_CHECK_ARG(config->speed_mode < LEDC_SPEED_MODE_MAX, "speed_mode argument is invalid");
    DRIVER_CHECK_ARG(GPIO_IS_VALID_OUTPUT_GPIO(config->gpio_num), "gpio_num argument is invalid");
    DRIVER_CHECK_ARG(config->timer_sel < LEDC_TIMER_MAX, "timer_select argument is invalid");
    started = true;
    port_sync();
    pad_connect(TAG, config->gpio_num, "ledc", (int)config->channel, config->flags.output_invert);
    CHIP_POST("ledc.channel", .arg = {config->channel, config->timer_sel, config->duty});
    return ESP_OK;
}

esp_err_t ledc_set_duty(ledc_mode_t mode, ledc_channel_t channel, uint32_t duty) {
    esp_err_t err = check_channel(mode, channel);
    if (err == ESP_OK) {
        CHIP_POST("ledc.duty", .arg = {channel, duty});
    }
    return err;
}

esp_err_t ledc_update_duty(ledc_mode_t mode, ledc_channel_t channel) {
    esp_err_t err = check_channel(mode, channel);
    if (err == ESP_OK) {
        CHIP_POST("ledc.update", .arg = {channel});
    }
    return err;
}

esp_err_t ledc_stop(ledc_mode_t mode, ledc_channel_t channel, uint32_t idle_level) {
    esp_err_t err = check_channel(mode, channel);
    if (err == ESP_OK) {
        CHIP_POST("ledc.stop", .arg = {channel, idle_level & 1U});
    }
    return err;
}
