/* The application's description and partitions. It always runs from the first, as no update can be fetched. */
#include "esp_ota_ops.h"
#include "port.h"

static const esp_partition_t slots[] = {
    {ESP_PARTITION_TYPE_APP, ESP_PARTITION_SUBTYPE_APP_OTA_0, 0x20000, 0x200000, "ota_0"},
    {ESP_PARTITION_TYPE_APP, ESP_PARTITION_SUBTYPE_APP_OTA_1, 0x220000, 0x200000, "ota_1"},
};

const esp_partition_t *esp_ota_get_running_partition(void) { return &slots[0]; }

const esp_partition_t *esp_ota_get_boot_partition(void) { return &slots[0]; }

const esp_partition_t *esp_ota_get_next_update_partition(const esp_partition_t *after) {
    return after == &slots[1] ? &slots[0] : &slots[1];
}

esp_err_t esp_ota_mark_app_valid_cancel_rollback(void) { return ESP_OK; }

const esp_app_desc_t *esp_app_get_description(void) {
    static esp_app_desc_t app = {.magic_word = 0xABCD5432, .project_name = "ESPAgent"};
    CHIP_ASK("app.version", .into = app.version, .room = sizeof app.version - 1);
    CHIP_ASK("app.idf_version", .into = app.idf_ver, .room = sizeof app.idf_ver - 1);
    CHIP_ASK("app.hash", .into = app.app_elf_sha256, .room = sizeof app.app_elf_sha256);
    return &app;
}
