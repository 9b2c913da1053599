#include <string.h>

#include "check.h"
#include "driver/i2c_master.h"
#include "driver/spi_master.h"
#include "driver/uart.h"
#include "esp_adc/adc_oneshot.h"
#include "esp_heap_caps.h"
#include "esp_timer.h"

static esp_err_t new_bus(int port, int sda, int scl, i2c_master_bus_handle_t *bus) {
    return i2c_new_master_bus(&(i2c_master_bus_config_t){.i2c_port = port, .sda_io_num = sda, .scl_io_num = scl}, bus);
}

static i2c_master_dev_handle_t device_on(i2c_master_bus_handle_t bus, uint16_t address) {
    i2c_master_dev_handle_t device = NULL;
    CHECK(i2c_master_bus_add_device(bus, &(i2c_device_config_t){.device_address = address, .scl_speed_hz = 100000},
                                    &device) == ESP_OK);
    return device;
}

static void i2c(void) {
    i2c_master_bus_handle_t first, second, third;
    uint8_t reply[6];
    CHECK(new_bus(2, 14, 15, &first) == ESP_ERR_INVALID_ARG);
    CHECK(new_bus(0, 14, 15, &first) == ESP_OK && new_bus(-1, 6, 7, &second) == ESP_OK);
    CHECK(new_bus(-1, 8, 9, &third) == ESP_ERR_NOT_FOUND);
    CHECK(i2c_master_probe(first, 0x58, 100) == ESP_OK && i2c_master_probe(first, 0x38, 100) == ESP_ERR_NOT_FOUND);

    i2c_master_dev_handle_t air = device_on(first, 0x58), peripheral = device_on(second, 0x48);
    CHECK(i2c_master_transmit(air, reply, 0, 100) == ESP_ERR_INVALID_ARG);
    CHECK(i2c_master_transmit(air, (const uint8_t[]){0x20, 0x08}, 2, 100) == ESP_OK);
    CHECK(i2c_master_receive(air, reply, 6, 100) == ESP_ERR_INVALID_RESPONSE); /* it is measuring */
    vTaskDelay(2);
    CHECK(i2c_master_receive(air, reply, 6, 100) == ESP_OK && reply[0] * 256 + reply[1] == 400);
    CHECK(i2c_master_transmit_receive(peripheral, (const uint8_t[]){1}, 1, reply, 2, 100) == ESP_OK);
    CHECK(reply[0] == 0x27 && reply[1] == 0xFF);

    /* Asking for a port that is taken fails, and cuts off the bus that has it. */
    CHECK(new_bus(0, 8, 9, &third) == ESP_ERR_INVALID_STATE);
    CHECK(i2c_master_probe(first, 0x58, 100) == ESP_ERR_TIMEOUT);
    CHECK(i2c_del_master_bus(first) == ESP_ERR_INVALID_STATE);
    CHECK(i2c_master_bus_rm_device(air) == ESP_OK && i2c_master_bus_rm_device(peripheral) == ESP_OK);
    CHECK(i2c_del_master_bus(first) == ESP_OK && i2c_del_master_bus(second) == ESP_OK);
}

enum { SDA = 11, SCL = 12 };

/* answers_by_software reports whether SDA reads low after an address. */
static bool answers_by_software(gpio_mode_t mode, unsigned address) {
    gpio_set_level(SDA, 1);
    gpio_set_level(SCL, 1);
    gpio_config(&(gpio_config_t){.pin_bit_mask = BIT64(SDA) | BIT64(SCL), .mode = mode, .pull_up_en = 1});
    gpio_set_level(SDA, 0);
    for (int bit = 8; bit >= 0; bit--) {
        gpio_set_level(SCL, 0);
        gpio_set_level(SDA, (address << 2U | 1U) & BIT(bit));
        gpio_set_level(SCL, 1);
    }
    bool low = gpio_get_level(SDA) == 0;
    gpio_set_level(SCL, 0);
    return low;
}

static void spi(void) {
    const spi_bus_config_t bus = {.mosi_io_num = 6, .miso_io_num = 7, .sclk_io_num = 8};
    const spi_device_interface_config_t config = {.clock_speed_hz = 1000000, .spics_io_num = 4};
    spi_device_handle_t device;
    uint8_t out[65] = {0x9F}, in[65];
    CHECK(spi_bus_add_device(SPI2_HOST, &config, &device) == ESP_ERR_INVALID_STATE);
    CHECK(spi_bus_initialize(SPI1_HOST, &bus, SPI_DMA_DISABLED) == ESP_ERR_INVALID_ARG);
    CHECK(spi_bus_initialize(SPI2_HOST, &bus, SPI_DMA_DISABLED) == ESP_OK);
    CHECK(spi_bus_add_device(SPI2_HOST, &config, &device) == ESP_OK);
    CHECK(spi_device_transmit(device, &(spi_transaction_t){.length = 65 * 8, .tx_buffer = out, .rx_buffer = in}) ==
          ESP_ERR_INVALID_ARG);
    CHECK(spi_device_transmit(device, &(spi_transaction_t){.length = 3 * 8, .tx_buffer = out, .rx_buffer = in}) ==
          ESP_OK);
    CHECK(memcmp(in, "\xFF\xEF\xFF", 3) == 0);
    CHECK(spi_bus_free(SPI2_HOST) == ESP_ERR_INVALID_STATE);
    CHECK(spi_bus_remove_device(device) == ESP_OK && spi_bus_free(SPI2_HOST) == ESP_OK);
}

static void uart(void) {
    char reply[8] = "";
    CHECK(uart_write_bytes(UART_NUM_1, "ID?", 3) == -1);
    CHECK(uart_driver_install(UART_NUM_1, 128, 0, 0, NULL, 0) == ESP_FAIL);
    CHECK(uart_driver_install(UART_NUM_1, 256, 0, 0, NULL, 0) == ESP_OK);
    CHECK(uart_driver_install(UART_NUM_1, 256, 0, 0, NULL, 0) == ESP_FAIL);
    CHECK(uart_param_config(UART_NUM_1, &(uart_config_t){.baud_rate = 1200, .data_bits = UART_DATA_8_BITS}) == ESP_OK);
    CHECK(uart_set_pin(UART_NUM_1, 6, 7, UART_PIN_NO_CHANGE, UART_PIN_NO_CHANGE) == ESP_OK);
    vTaskDelay(10);

    int64_t began = esp_timer_get_time();
    CHECK(uart_write_bytes(UART_NUM_1, "I", 1) == 1 && uart_write_bytes(UART_NUM_1, "D?", 2) == 2);
    CHECK(uart_wait_tx_done(UART_NUM_1, 1) == ESP_ERR_TIMEOUT && uart_wait_tx_done(UART_NUM_1, 10) == ESP_OK);
    CHECK(uart_read_bytes(UART_NUM_1, reply, 2, 1) == 0);
    CHECK(uart_read_bytes(UART_NUM_1, reply, 2, 100) == 2 && strcmp(reply, "v7") == 0);
    CHECK((esp_timer_get_time() - began) / 1000 == 8 * 10 * 1000 / 1200);
    CHECK(uart_read_bytes(UART_NUM_1, reply, 7, 100) == 3 && strcmp(reply, " ok") == 0);
    CHECK(esp_timer_get_time() - began > 1000000);

    uart_write_bytes(UART_NUM_1, "ID?", 3);
    vTaskDelay(10);
    CHECK(uart_flush_input(UART_NUM_1) == ESP_OK && uart_read_bytes(UART_NUM_1, reply, 1, 10) == 0);
    CHECK(uart_driver_delete(UART_NUM_1) == ESP_OK);
}

static void adc(void) {
    adc_oneshot_unit_handle_t unit, second;
    const adc_oneshot_unit_init_cfg_t config = {.unit_id = ADC_UNIT_1};
    CHECK(adc_oneshot_new_unit(&config, &unit) == ESP_OK &&
          adc_oneshot_new_unit(&config, &second) == ESP_ERR_NOT_FOUND);
    CHECK(adc_oneshot_config_channel(unit, 10, &(adc_oneshot_chan_cfg_t){0}) == ESP_ERR_INVALID_ARG);
    CHECK(adc_oneshot_config_channel(unit, ADC_CHANNEL_3, &(adc_oneshot_chan_cfg_t){0}) == ESP_OK);
    for (int i = 0, raw = 0; i < 3; i++) {
        CHECK(adc_oneshot_read(unit, ADC_CHANNEL_3, &raw) == ESP_OK && raw == (i == 1 ? 20 : 10));
    }
    CHECK(adc_oneshot_del_unit(unit) == ESP_OK);
}

void app_main(void) {
    size_t heap = heap_caps_get_free_size(MALLOC_CAP_INTERNAL);
    i2c();
    CHECK(answers_by_software(GPIO_MODE_INPUT_OUTPUT_OD, 0x23));
    CHECK(!answers_by_software(GPIO_MODE_INPUT_OUTPUT_OD, 0x5C));
    CHECK(answers_by_software(GPIO_MODE_OUTPUT_OD, 0x5C)); /* or so it seems, with the input off */
    spi();
    uart();
    adc();
    CHECK(heap_caps_get_free_size(MALLOC_CAP_INTERNAL) == heap);
    DONE();
}
