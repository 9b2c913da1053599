/* The names of ESP-IDF's error codes. A file that brings further codes lists them with PORT_ERRORS. */
#include "port.h"

PORT_ERRORS(PORT_ERROR(ESP_OK), PORT_ERROR(ESP_FAIL), PORT_ERROR(ESP_ERR_NO_MEM), PORT_ERROR(ESP_ERR_INVALID_ARG),
            PORT_ERROR(ESP_ERR_INVALID_STATE), PORT_ERROR(ESP_ERR_INVALID_SIZE), PORT_ERROR(ESP_ERR_NOT_FOUND),
            PORT_ERROR(ESP_ERR_NOT_SUPPORTED), PORT_ERROR(ESP_ERR_TIMEOUT), PORT_ERROR(ESP_ERR_INVALID_RESPONSE),
            PORT_ERROR(ESP_ERR_INVALID_CRC), PORT_ERROR(ESP_ERR_INVALID_VERSION), PORT_ERROR(ESP_ERR_INVALID_MAC),
            PORT_ERROR(ESP_ERR_NOT_FINISHED), PORT_ERROR(ESP_ERR_NOT_ALLOWED));

/* The linker gathers the lists between these. */
extern const struct port_error __start_port_errors[], __stop_port_errors[];

const char *esp_err_to_name(esp_err_t code) {
    for (const struct port_error *error = __start_port_errors; error < __stop_port_errors; error++) {
        if (error->code == code && error->name != NULL) {
            return error->name;
        }
    }
    return "ERROR";
}
