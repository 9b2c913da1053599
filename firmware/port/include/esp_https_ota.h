#pragma once

#include "esp_http_client.h"
#include "esp_partition.h"

typedef struct {
    const esp_http_client_config_t *http_config;
} esp_https_ota_config_t;

esp_err_t esp_https_ota(const esp_https_ota_config_t *config);
