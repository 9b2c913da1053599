#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "esp_err.h"

typedef struct {
    const char *base_path;
    const char *partition_label;
    size_t max_files;
    bool format_if_mount_failed;
} esp_vfs_spiffs_conf_t;

esp_err_t esp_vfs_spiffs_register(const esp_vfs_spiffs_conf_t *config);
esp_err_t esp_vfs_spiffs_unregister(const char *label);
bool esp_spiffs_mounted(const char *label);
esp_err_t esp_spiffs_info(const char *label, size_t *total, size_t *used);
esp_err_t esp_spiffs_check(const char *label);
esp_err_t esp_spiffs_format(const char *label);
