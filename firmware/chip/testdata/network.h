/* For firmware that needs the network. */
#pragma once

#include <string.h>

#include "check.h"
#include "esp_system.h"
#include "esp_timer.h"
#include "esp_wifi.h"

static inline int64_t milliseconds(void) { return esp_timer_get_time() / 1000; }

static inline void pause_for(int ms) { vTaskDelay(pdMS_TO_TICKS(ms)); }

static inline void join(void) {
    ESP_ERROR_CHECK(esp_netif_init());
    ESP_ERROR_CHECK(esp_wifi_init(&(wifi_init_config_t)WIFI_INIT_CONFIG_DEFAULT()));
    ESP_ERROR_CHECK(esp_wifi_set_mode(WIFI_MODE_STA));
    ESP_ERROR_CHECK(esp_wifi_set_config(WIFI_IF_STA, &(wifi_config_t){.sta.ssid = "any"}));
    ESP_ERROR_CHECK(esp_wifi_start());
    ESP_ERROR_CHECK(esp_wifi_connect());
    for (wifi_ap_record_t record; esp_wifi_sta_get_ap_info(&record) != ESP_OK;) {
        pause_for(100);
    }
}
