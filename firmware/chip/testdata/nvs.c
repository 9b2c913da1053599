#include <string.h>

#include "check.h"
#include "esp_system.h"
#include "nvs_flash.h"

static char value[4001];

static void types(nvs_handle_t nvs) {
    uint16_t port = 0;
    int16_t other = 0;
    size_t size = 0;
    CHECK_EQUAL(nvs_set_u16(nvs, "port", 8080), ESP_OK);
    CHECK(nvs_get_u16(nvs, "port", &port) == ESP_OK && port == 8080);
    CHECK_EQUAL(nvs_get_i16(nvs, "port", &other), ESP_ERR_NVS_NOT_FOUND);

    CHECK_EQUAL(nvs_set_str(nvs, "port", "http"), ESP_OK);
    CHECK_EQUAL(nvs_get_u16(nvs, "port", &port), ESP_ERR_NVS_NOT_FOUND);
    CHECK(nvs_get_str(nvs, "port", NULL, &size) == ESP_OK && size == 5);
    size = 4;
    CHECK(nvs_get_str(nvs, "port", value, &size) == ESP_ERR_NVS_INVALID_LENGTH && size == 5 && value[0] == '\0');
    CHECK(nvs_get_str(nvs, "port", value, &size) == ESP_OK && strcmp(value, "http") == 0);
    CHECK_EQUAL(nvs_erase_key(nvs, "port"), ESP_OK);
    CHECK_EQUAL(nvs_erase_key(nvs, "port"), ESP_ERR_NVS_NOT_FOUND);
}

static void limits(nvs_handle_t nvs) {
    CHECK_EQUAL(nvs_set_u8(nvs, "123456789012345", 1), ESP_OK);
    CHECK(strcmp(esp_err_to_name(nvs_set_u8(nvs, "1234567890123456", 1)), "ESP_ERR_NVS_KEY_TOO_LONG") == 0);
    memset(value, 'x', 4000);
    CHECK_EQUAL(nvs_set_str(nvs, "a", value), ESP_ERR_NVS_VALUE_TOO_LONG);
    for (char key[] = "a"; key[0] < 'e'; key[0]++) {
        CHECK_EQUAL(nvs_set_str(nvs, key, value + 1), ESP_OK);
    }
    CHECK_EQUAL(nvs_set_str(nvs, "e", value + 1), ESP_ERR_NVS_NOT_ENOUGH_SPACE);
    CHECK_EQUAL(nvs_erase_all(nvs), ESP_OK);
    CHECK_EQUAL(nvs_set_str(nvs, "e", value + 1), ESP_OK);
}

void app_main(void) {
    nvs_handle_t nvs = 0;
    nvs_handle_t other = 0;
    uint32_t heap = esp_get_free_heap_size();
    CHECK_EQUAL(nvs_open("one", NVS_READWRITE, &nvs), ESP_ERR_NVS_NOT_INITIALIZED);
    CHECK_EQUAL(nvs_flash_init(), ESP_OK);
    CHECK_EQUAL(nvs_open("one", NVS_READONLY, &nvs), ESP_ERR_NVS_NOT_FOUND);
    CHECK_EQUAL(nvs_open("1234567890123456", NVS_READWRITE, &nvs), ESP_ERR_NVS_KEY_TOO_LONG);
    CHECK_EQUAL(nvs_open("one", NVS_READWRITE, &nvs), ESP_OK);
    CHECK(esp_get_free_heap_size() < heap);
    types(nvs);
    limits(nvs);

    CHECK_EQUAL(nvs_open("two", NVS_READWRITE, &other), ESP_OK);
    CHECK_EQUAL(nvs_erase_key(other, "e"), ESP_ERR_NVS_NOT_FOUND);
    nvs_close(other);
    CHECK_EQUAL(nvs_commit(other), ESP_ERR_NVS_INVALID_HANDLE);
    CHECK_EQUAL(nvs_open("one", NVS_READONLY, &other), ESP_OK);
    CHECK_EQUAL(nvs_erase_key(other, "e"), ESP_ERR_NVS_READ_ONLY);

    CHECK_EQUAL(nvs_flash_erase(), ESP_OK);
    CHECK_EQUAL(nvs_commit(nvs), ESP_ERR_NVS_INVALID_HANDLE);
    CHECK_EQUAL(nvs_flash_init(), ESP_OK);
    CHECK_EQUAL(nvs_open("one", NVS_READONLY, &nvs), ESP_ERR_NVS_NOT_FOUND);
    CHECK_EQUAL(esp_get_free_heap_size(), heap);
    DONE();
}
