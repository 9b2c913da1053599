/* The ADCs, one conversion at a time. */
#include "esp_adc/adc_oneshot.h"

#include "driver.h"

static const char TAG[] = "adc_oneshot";

enum { UNITS = 2, CHANNELS = 10, UNIT_HEAP = 100, CONVERSION_US = 30 };

struct adc_oneshot_unit_ctx_t {
    adc_unit_t id;
    /* conversions counts those of each channel since it was configured. */
    uint32_t conversions[CHANNELS];
};

static adc_oneshot_unit_handle_t units[UNITS];

esp_err_t adc_oneshot_new_unit(const adc_oneshot_unit_init_cfg_t *config, adc_oneshot_unit_handle_t *created) {
    DRIVER_CHECK_ARG(config && created, "invalid argument: null pointer");
    DRIVER_CHECK_ARG(config->unit_id <= ADC_UNIT_2, "invalid unit");
    port_sync();
    DRIVER_CHECK(units[config->unit_id] == NULL, ESP_ERR_NOT_FOUND, "adc%u is already in use", config->unit_id + 1);
    adc_oneshot_unit_handle_t unit = units[config->unit_id] = driver_alloc(sizeof *unit, UNIT_HEAP);
    DRIVER_CHECK(unit, ESP_ERR_NO_MEM, "no mem for unit");
    unit->id = config->unit_id;
    *created = unit;
    return ESP_OK;
}

esp_err_t adc_oneshot_del_unit(adc_oneshot_unit_handle_t unit) {
    DRIVER_CHECK_ARG(unit, "invalid argument: null pointer");
    units[unit->id] = NULL;
    heap_caps_free(unit);
    return ESP_OK;
}

esp_err_t adc_oneshot_config_channel(adc_oneshot_unit_handle_t unit, adc_channel_t channel,
                                     const adc_oneshot_chan_cfg_t *config) {
    DRIVER_CHECK_ARG(unit && config, "invalid argument: null pointer");
    DRIVER_CHECK_ARG(config->atten <= ADC_ATTEN_DB_12, "invalid attenuation");
    DRIVER_CHECK_ARG(config->bitwidth == ADC_BITWIDTH_DEFAULT || config->bitwidth == ADC_BITWIDTH_12,
                     "invalid bitwidth");
    DRIVER_CHECK_ARG(channel <= ADC_CHANNEL_9, "invalid channel");
    port_sync();
    unit->conversions[channel] = 0;
    CHIP_POST("adc.connect", .arg = {unit->id + 1, channel});
    return ESP_OK;
}

esp_err_t adc_oneshot_read(adc_oneshot_unit_handle_t unit, adc_channel_t channel, int *raw) {
    DRIVER_CHECK_ARG(unit && raw, "invalid argument: null pointer");
    DRIVER_CHECK_ARG(channel <= ADC_CHANNEL_9, "invalid channel");
    port_spin(CONVERSION_US * PORT_MICROSECOND);
    *raw = (int)CHIP_ASK("adc.read", .arg = {unit->id + 1, channel, unit->conversions[channel]++}).value[0];
    return ESP_OK;
}
