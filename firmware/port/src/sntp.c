/* SNTP. Any server answers with the world's time, once the station has joined an access point that lets it. */
#include "esp_log.h"
#include "esp_netif_sntp.h"
#include "network.h"

/* On the chip this is lwIP's own task. */
enum { CLIENT_STACK = 3072, CLIENT_PRIORITY = 18 };

static esp_sntp_config_t settings;
static SemaphoreHandle_t synchronized;
static TaskHandle_t client;

static void run_client(void *unused) {
    (void)unused;
    for (;;) {
        int64_t reset = CHIP_ASK("wifi.time_of_reset").value[0];
        int64_t now = reset + port_now();
        port_set_wall_clock(now);
        (void)xSemaphoreGive(synchronized);
        if (settings.sync_cb != NULL) {
            settings.sync_cb(&(struct timeval){now / PORT_SECOND, now % PORT_SECOND / PORT_MICROSECOND});
        }
        vTaskDelay(CONFIG_LWIP_SNTP_UPDATE_DELAY / portTICK_PERIOD_MS);
    }
}

static void stop(void) {
    if (client != NULL) {
        vTaskDelete(client);
        client = NULL;
    }
}

esp_err_t esp_netif_sntp_init(const esp_sntp_config_t *config) {
    if (synchronized != NULL) {
        ESP_LOGE("esp_netif_sntp", "esp_netif_sntp already initialized");
        return ESP_ERR_INVALID_STATE;
    }
    netif_require();
    synchronized = xSemaphoreCreateBinary();
    if (synchronized == NULL) {
        return ESP_ERR_NO_MEM;
    }
    settings = *config;
    return settings.start ? esp_netif_sntp_start() : ESP_OK;
}

esp_err_t esp_netif_sntp_start(void) {
    if (synchronized == NULL) {
        return ESP_ERR_INVALID_STATE;
    }
    stop();
    return xTaskCreate(run_client, "tiT", CLIENT_STACK, NULL, CLIENT_PRIORITY, &client) == pdPASS ? ESP_OK
                                                                                                  : ESP_ERR_NO_MEM;
}

esp_err_t esp_netif_sntp_sync_wait(TickType_t ticks) {
    if (synchronized == NULL || !settings.wait_for_sync) {
        return ESP_ERR_INVALID_STATE;
    }
    return xSemaphoreTake(synchronized, ticks) ? ESP_OK : ESP_ERR_TIMEOUT;
}

void esp_netif_sntp_deinit(void) {
    stop();
    if (synchronized != NULL) {
        vSemaphoreDelete(synchronized);
        synchronized = NULL;
    }
}
