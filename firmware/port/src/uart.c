/* UART 1 and 2. UART 0 is the console's. */
#include "driver/uart.h"

#include "driver.h"

static const char TAG[] = "uart";

enum { DRIVER_HEAP = 700 };

static struct port {
    void *driver;
    bool has_pin;
    int tx;
    /* sent_at is when all that was written will have left. */
    int64_t sent_at;
} ports[UART_NUM_MAX];

esp_err_t uart_driver_install(uart_port_t port, int rx_size, int tx_size, int queue_size, QueueHandle_t *queue,
                              int interrupt_flags) {
    (void)interrupt_flags;
    DRIVER_CHECK(port < UART_NUM_MAX, ESP_FAIL, "uart_num error");
    DRIVER_CHECK(rx_size > SOC_UART_FIFO_LEN, ESP_FAIL, "uart rx buffer length error");
    DRIVER_CHECK(tx_size > SOC_UART_FIFO_LEN || tx_size == 0, ESP_FAIL, "uart tx buffer length error");
    DRIVER_CHECK(queue == NULL || queue_size == 0, ESP_ERR_NOT_SUPPORTED, "the host port has no UART events");
    port_sync();
    if (port == UART_NUM_0 || ports[port].driver != NULL) {
        ESP_LOGE(TAG, "UART driver already installed");
        return ESP_FAIL;
    }
    ports[port].driver = driver_alloc((size_t)rx_size + (size_t)tx_size, DRIVER_HEAP);
    DRIVER_CHECK(ports[port].driver, ESP_FAIL, "UART driver malloc error");
    return uart_flush_input(port);
}

static void release_pin(uart_port_t port) {
    if (ports[port].has_pin) {
        pad_release(ports[port].tx);
    }
    ports[port].has_pin = false;
}

esp_err_t uart_driver_delete(uart_port_t port) {
    DRIVER_CHECK(port < UART_NUM_MAX, ESP_FAIL, "uart_num error");
    port_sync();
    if (ports[port].driver == NULL) {
        ESP_LOGI(TAG, "ALREADY NULL");
        return ESP_OK;
    }
    release_pin(port);
    heap_caps_free(ports[port].driver);
    ports[port].driver = NULL;
    return ESP_OK;
}

esp_err_t uart_param_config(uart_port_t port, const uart_config_t *config) {
    DRIVER_CHECK(port < UART_NUM_MAX, ESP_FAIL, "uart_num error");
    DRIVER_CHECK(config, ESP_FAIL, "param null");
    DRIVER_CHECK(config->rx_flow_ctrl_thresh < SOC_UART_FIFO_LEN, ESP_FAIL, "rx flow thresh error");
    DRIVER_CHECK(config->data_bits < UART_DATA_BITS_MAX, ESP_FAIL, "data bit error");
    DRIVER_CHECK(config->baud_rate > 0 && config->baud_rate <= SOC_UART_BITRATE_MAX, ESP_FAIL,
                 "baud rate unachievable");
    CHIP_POST("uart.config", .arg = {port, config->baud_rate, config->data_bits, config->parity, config->stop_bits});
    return ESP_OK;
}

esp_err_t uart_set_pin(uart_port_t port, int tx, int rx, int rts, int cts) {
    DRIVER_CHECK(port < UART_NUM_MAX, ESP_FAIL, "uart_num error");
    DRIVER_CHECK(tx < 0 || GPIO_IS_VALID_OUTPUT_GPIO(tx), ESP_FAIL, "tx_io_num error");
    DRIVER_CHECK(rx < 0 || GPIO_IS_VALID_GPIO(rx), ESP_FAIL, "rx_io_num error");
    DRIVER_CHECK(rts < 0 || GPIO_IS_VALID_OUTPUT_GPIO(rts), ESP_FAIL, "rts_io_num error");
    DRIVER_CHECK(cts < 0 || GPIO_IS_VALID_GPIO(cts), ESP_FAIL, "cts_io_num error");
    port_sync();
    if (tx >= 0) {
        release_pin(port);
        ports[port].has_pin = true;
        ports[port].tx = tx;
        pad_connect(TAG, tx, "uart.tx", (int)port, false);
    }
    return ESP_OK;
}

static bool is_installed(uart_port_t port) {
    DRIVER_CHECK(port < UART_NUM_MAX, false, "uart_num error");
    DRIVER_CHECK(ports[port].driver, false, "uart driver error");
    port_sync();
    return true;
}

esp_err_t uart_flush_input(uart_port_t port) {
    if (!is_installed(port)) {
        return ESP_FAIL;
    }
    CHIP_POST("uart.flush", .arg = {port});
    return ESP_OK;
}

int uart_write_bytes(uart_port_t port, const void *data, size_t size) {
    if (!is_installed(port)) {
        return -1;
    }
    DRIVER_CHECK(data, -1, "buffer null");
    ports[port].sent_at = CHIP_ASK("uart.write", .arg = {port}, .data = data, .size = size).value[0];
    return (int)size;
}

esp_err_t uart_wait_tx_done(uart_port_t port, TickType_t ticks) {
    if (!is_installed(port)) {
        return ESP_FAIL;
    }
    return driver_await(ports[port].sent_at, port_deadline(ticks)) ? ESP_OK : ESP_ERR_TIMEOUT;
}

int uart_read_bytes(uart_port_t port, void *into, uint32_t length, TickType_t ticks) {
    if (!is_installed(port)) {
        return -1;
    }
    DRIVER_CHECK(into, -1, "uart data null");
    size_t size = CHIP_ASK("uart.read", .arg = {port, length, port_deadline(ticks)}, .into = into, .room = length).size;
    port_sync();
    if (size < length) {
        driver_await(PORT_NEVER, port_deadline(ticks)); /* for the rest */
    }
    return (int)size;
}
