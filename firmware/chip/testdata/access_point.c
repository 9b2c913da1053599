/* A station that says what becomes of it, and always tries again. */
#include "network.h"

static void follow(void *unused, esp_event_base_t base, int32_t id, void *data) {
    if (id == WIFI_EVENT_STA_CONNECTED) {
        printf("joined\n");
        return;
    }
    if (id == WIFI_EVENT_STA_DISCONNECTED) {
        printf("left %d\n", ((wifi_event_sta_disconnected_t *)data)->reason);
    }
    esp_wifi_connect();
}

void app_main(void) {
    ESP_ERROR_CHECK(esp_event_loop_create_default());
    ESP_ERROR_CHECK(esp_event_handler_register(WIFI_EVENT, ESP_EVENT_ANY_ID, follow, NULL));
    ESP_ERROR_CHECK(esp_wifi_init(&(wifi_init_config_t)WIFI_INIT_CONFIG_DEFAULT()));
    ESP_ERROR_CHECK(esp_wifi_set_mode(WIFI_MODE_STA));
    ESP_ERROR_CHECK(esp_wifi_set_config(WIFI_IF_STA, &(wifi_config_t){.sta = {.ssid = "home", .password = "secret"}}));
    ESP_ERROR_CHECK(esp_wifi_start());
}
