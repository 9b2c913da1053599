/* The I2C master. Transfers are synchronous, whatever the queue's depth. */
#include "driver/i2c_master.h"

#include "driver.h"

static const char TAG[] = "i2c.master", COMMON_TAG[] = "i2c.common";

enum { BUS_HEAP = 1500, DEVICE_HEAP = 32, PROBE_HZ = 100000 };
/* How a transfer ended. */
enum { ACKNOWLEDGED, REFUSED, STUCK };

struct i2c_master_bus_t {
    int port, sda, scl, devices;
};

struct i2c_master_dev_t {
    i2c_master_bus_handle_t bus;
    uint16_t address;
    uint32_t hertz;
};

static i2c_master_bus_handle_t buses[SOC_I2C_NUM];

static void release_pins(i2c_master_bus_handle_t bus) {
    pad_release(bus->sda);
    pad_release(bus->scl);
}

static esp_err_t acquire(int *port) {
    for (int i = 0; *port < 0 && i < SOC_I2C_NUM; i++) {
        *port = buses[i] == NULL ? i : -1;
    }
    if (*port < 0) {
        ESP_LOGE(COMMON_TAG, "acquire bus failed, no free bus");
        return ESP_ERR_NOT_FOUND;
    }
    if (buses[*port] == NULL) {
        return ESP_OK;
    }
    /* ESP-IDF 6.1 tidies up after this failure by disconnecting the pins of the bus that has the port. */
    release_pins(buses[*port]);
    ESP_LOGE(COMMON_TAG, "I2C bus id(%d) has already been acquired", *port);
    ESP_LOGE(COMMON_TAG, "acquire bus failed");
    return ESP_ERR_INVALID_STATE;
}

esp_err_t i2c_new_master_bus(const i2c_master_bus_config_t *config, i2c_master_bus_handle_t *created) {
    int port = config->i2c_port;
    DRIVER_CHECK_ARG(port >= -1 && port < SOC_I2C_NUM, "invalid i2c port number");
    DRIVER_CHECK_ARG(GPIO_IS_VALID_GPIO(config->sda_io_num) && GPIO_IS_VALID_GPIO(config->scl_io_num),
                     "invalid SDA/SCL pin number");
    port_sync();
    i2c_master_bus_handle_t bus = driver_alloc(sizeof *bus, BUS_HEAP);
    DRIVER_CHECK(bus, ESP_ERR_NO_MEM, "no memory for i2c master bus");
    esp_err_t err = acquire(&port);
    if (err != ESP_OK) {
        heap_caps_free(bus);
    }
    DRIVER_CHECK(err == ESP_OK, err, "I2C bus acquire failed");
    *bus = (struct i2c_master_bus_t){.port = port, .sda = config->sda_io_num, .scl = config->scl_io_num};
    *created = buses[port] = bus;
    pad_connect(COMMON_TAG, bus->sda, "i2c.sda", port, false);
    pad_connect(COMMON_TAG, bus->scl, "i2c.scl", port, false);
    return ESP_OK;
}

esp_err_t i2c_del_master_bus(i2c_master_bus_handle_t bus) {
    DRIVER_CHECK_ARG(bus, "invalid argument");
    port_sync();
    if (bus->devices > 0) {
        ESP_LOGE(TAG, "Cannot delete I2C bus(%d): devices are still attached", bus->port);
        return ESP_ERR_INVALID_STATE;
    }
    release_pins(bus);
    buses[bus->port] = NULL;
    heap_caps_free(bus);
    return ESP_OK;
}

esp_err_t i2c_master_bus_add_device(i2c_master_bus_handle_t bus, const i2c_device_config_t *config,
                                    i2c_master_dev_handle_t *added) {
    DRIVER_CHECK_ARG(bus, "this bus is not initialized, please call `i2c_new_master_bus`");
    DRIVER_CHECK_ARG(config, "invalid argument");
    DRIVER_CHECK_ARG(config->scl_speed_hz > 0, "invalid scl frequency");
    i2c_master_dev_handle_t device = driver_alloc(sizeof *device, DEVICE_HEAP);
    DRIVER_CHECK(device, ESP_ERR_NO_MEM, "no memory for i2c master device");
    *device = (struct i2c_master_dev_t){.bus = bus, .address = config->device_address, .hertz = config->scl_speed_hz};
    bus->devices++;
    *added = device;
    return ESP_OK;
}

esp_err_t i2c_master_bus_rm_device(i2c_master_dev_handle_t device) {
    DRIVER_CHECK_ARG(device, "this device is not initialized");
    device->bus->devices--;
    heap_caps_free(device);
    return ESP_OK;
}

/* transfer writes and then reads. With nothing to do for either, it sends the address alone. */
static int transfer(struct i2c_master_dev_t device, const uint8_t *data, size_t size, void *into, size_t length) {
    struct i2c_master_bus_t bus = *device.bus;
    port_sync();
    int outcome =
        CHIP_ASK("i2c.transfer", .arg = {bus.port, bus.sda, bus.scl, device.address, device.hertz, (int64_t)length},
                 .data = data, .size = size, .into = into, .room = length)
            .status;
    if (outcome == STUCK) {
        ESP_LOGE(TAG, "I2C transaction timeout detected");
    }
    return outcome;
}

static esp_err_t error_of(int outcome) { return outcome == ACKNOWLEDGED ? ESP_OK : ESP_ERR_INVALID_RESPONSE; }

esp_err_t i2c_master_probe(i2c_master_bus_handle_t bus, uint16_t address, int timeout_ms) {
    (void)timeout_ms;
    DRIVER_CHECK_ARG(bus, "i2c handle not initialized");
    int outcome =
        transfer((struct i2c_master_dev_t){.bus = bus, .address = address, .hertz = PROBE_HZ}, NULL, 0, NULL, 0);
    if (outcome == STUCK) {
        return ESP_ERR_TIMEOUT;
    }
    return outcome == REFUSED ? ESP_ERR_NOT_FOUND : ESP_OK;
}

esp_err_t i2c_master_transmit(i2c_master_dev_handle_t device, const uint8_t *data, size_t size, int timeout_ms) {
    (void)timeout_ms;
    DRIVER_CHECK_ARG(device, "i2c handle not initialized");
    DRIVER_CHECK_ARG(data && size > 0, "i2c transmit buffer or size invalid");
    return error_of(transfer(*device, data, size, NULL, 0));
}

esp_err_t i2c_master_receive(i2c_master_dev_handle_t device, uint8_t *into, size_t length, int timeout_ms) {
    (void)timeout_ms;
    DRIVER_CHECK_ARG(device, "i2c handle not initialized");
    DRIVER_CHECK_ARG(into && length > 0, "i2c receive buffer or size invalid");
    return error_of(transfer(*device, NULL, 0, into, length));
}

esp_err_t i2c_master_transmit_receive(i2c_master_dev_handle_t device, const uint8_t *data, size_t size, uint8_t *into,
                                      size_t length, int timeout_ms) {
    (void)timeout_ms;
    DRIVER_CHECK_ARG(device, "i2c handle not initialized");
    DRIVER_CHECK_ARG(data && size > 0, "i2c transmit buffer or size invalid");
    DRIVER_CHECK_ARG(into && length > 0, "i2c receive buffer or size invalid");
    return error_of(transfer(*device, data, size, into, length));
}
