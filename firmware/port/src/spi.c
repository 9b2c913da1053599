/* The SPI master, in full duplex and whole bytes. */
#include "driver/spi_master.h"

#include "driver.h"

static const char TAG[] = "spi";

enum { BUS_HEAP = 400, DEVICE_HEAP = 400, MAX_HZ = 80000000, DMA_BLOCK = 4092, BITS = 8 };

struct bus {
    spi_bus_config_t config;
    size_t max_bits;
    int devices;
};

struct spi_device_t {
    spi_host_device_t host;
    int select, hertz, mode;
};

static struct bus *buses[SPI_HOST_MAX];

static bool is_host(spi_host_device_t host) { return host == SPI2_HOST || host == SPI3_HOST; }
static bool is_pin_or_none(int pin) { return pin < 0 || GPIO_IS_VALID_GPIO(pin); }

esp_err_t spi_bus_initialize(spi_host_device_t host, const spi_bus_config_t *config, spi_dma_chan_t dma) {
    DRIVER_CHECK_ARG(is_host(host), "invalid host_id");
    port_sync();
    DRIVER_CHECK(buses[host] == NULL, ESP_ERR_INVALID_STATE, "SPI bus already initialized.");
    DRIVER_CHECK_ARG(dma == SPI_DMA_DISABLED || dma == SPI_DMA_CH_AUTO, "invalid dma channel");
    DRIVER_CHECK_ARG(is_pin_or_none(config->sclk_io_num), "sclk not valid");
    DRIVER_CHECK_ARG(is_pin_or_none(config->mosi_io_num), "mosi not valid");
    DRIVER_CHECK_ARG(is_pin_or_none(config->miso_io_num), "miso not valid");
    struct bus *bus = buses[host] = driver_alloc(sizeof *bus, BUS_HEAP);
    DRIVER_CHECK(bus, ESP_ERR_NO_MEM, "no memory for the bus");
    size_t blocks = config->max_transfer_sz > 0 ? ((size_t)config->max_transfer_sz + DMA_BLOCK - 1) / DMA_BLOCK : 1;
    size_t max_bytes = dma == SPI_DMA_DISABLED ? SOC_SPI_MAXIMUM_BUFFER_SIZE : blocks * DMA_BLOCK;
    *bus = (struct bus){.config = *config, .max_bits = max_bytes * BITS};
    pad_connect(TAG, config->mosi_io_num, "spi.mosi", (int)host, false);
    pad_connect(TAG, config->miso_io_num, "spi.miso", (int)host, false);
    pad_connect(TAG, config->sclk_io_num, "spi.sclk", (int)host, false);
    return ESP_OK;
}

esp_err_t spi_bus_free(spi_host_device_t host) {
    port_sync();
    if (!is_host(host) || buses[host] == NULL) {
        return ESP_ERR_INVALID_STATE;
    }
    struct bus *bus = buses[host];
    DRIVER_CHECK(bus->devices == 0, ESP_ERR_INVALID_STATE, "not all CSses freed");
    pad_release(bus->config.mosi_io_num);
    pad_release(bus->config.miso_io_num);
    pad_release(bus->config.sclk_io_num);
    buses[host] = NULL;
    heap_caps_free(bus);
    return ESP_OK;
}

esp_err_t spi_bus_add_device(spi_host_device_t host, const spi_device_interface_config_t *config,
                             spi_device_handle_t *added) {
    DRIVER_CHECK_ARG(is_host(host), "invalid host");
    port_sync();
    DRIVER_CHECK(buses[host], ESP_ERR_INVALID_STATE, "host_id not initialized");
    DRIVER_CHECK_ARG(is_pin_or_none(config->spics_io_num), "spics pin invalid");
    DRIVER_CHECK_ARG(config->clock_speed_hz > 0 && config->clock_speed_hz <= MAX_HZ, "invalid sclk speed");
    DRIVER_CHECK(buses[host]->devices < (host == SPI2_HOST ? 6 : 3), ESP_ERR_NOT_FOUND, "no free cs pins for the host");
    spi_device_handle_t device = driver_alloc(sizeof *device, DEVICE_HEAP);
    DRIVER_CHECK(device, ESP_ERR_NO_MEM, "no memory for the device");
    *device = (struct spi_device_t){
        .host = host, .select = config->spics_io_num, .hertz = config->clock_speed_hz, .mode = config->mode};
    buses[host]->devices++;
    pad_connect(TAG, device->select, "spi.cs", (int)host, false);
    *added = device;
    return ESP_OK;
}

esp_err_t spi_bus_remove_device(spi_device_handle_t device) {
    DRIVER_CHECK_ARG(device, "invalid handle");
    port_sync();
    pad_release(device->select);
    buses[device->host]->devices--;
    heap_caps_free(device);
    return ESP_OK;
}

esp_err_t spi_device_transmit(spi_device_handle_t device, spi_transaction_t *transaction) {
    DRIVER_CHECK_ARG(device, "invalid dev handle");
    DRIVER_CHECK_ARG(transaction->length <= buses[device->host]->max_bits, "txdata transfer > host maximum");
    DRIVER_CHECK_ARG(transaction->rxlength <= transaction->length, "rx length > tx length in full duplex mode");
    DRIVER_CHECK_ARG(transaction->length > 0 || transaction->tx_buffer == NULL, "trans tx_buffer should be NULL");
    if (transaction->rxlength == 0) {
        transaction->rxlength = transaction->length;
    }
    size_t size = (transaction->length + BITS - 1) / BITS;
    port_sync();
    CHIP_ASK("spi.transfer", .arg = {device->host, device->select, device->hertz, (int64_t)size, device->mode},
             .data = transaction->tx_buffer, .size = transaction->tx_buffer != NULL ? size : 0,
             .into = transaction->rx_buffer,
             .room = transaction->rx_buffer != NULL ? (transaction->rxlength + BITS - 1) / BITS : 0);
    return ESP_OK;
}
