/* An update over the air, whose server can never be reached. */
#include "esp_https_ota.h"
#include "esp_log.h"

esp_err_t esp_https_ota(const esp_https_ota_config_t *config) {
    static const char TAG[] = "esp_https_ota";
    if (config == NULL || config->http_config == NULL) {
        ESP_LOGE(TAG, "esp_https_ota: Invalid argument");
        return ESP_ERR_INVALID_ARG;
    }
    if (config->http_config->cert_pem == NULL && config->http_config->crt_bundle_attach == NULL) {
        ESP_LOGE(TAG, "No option for server verification is enabled in esp_http_client config.");
        return ESP_ERR_INVALID_ARG;
    }
    ESP_LOGE(TAG, "Failed to open HTTP connection: %s", esp_err_to_name(ESP_ERR_HTTP_CONNECT));
    ESP_LOGE(TAG, "Failed to establish HTTP connection");
    return ESP_ERR_HTTP_CONNECT;
}
