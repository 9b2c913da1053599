/* The Wi-Fi driver. Its state is in package chip, which has one access point in range. */
#include <string.h>

#include "esp_heap_caps.h"
#include "esp_now.h"
#include "esp_wifi.h"
#include "network.h"

ESP_EVENT_DEFINE_BASE(WIFI_EVENT);

PORT_ERRORS(PORT_ERROR(ESP_ERR_WIFI_NOT_INIT), PORT_ERROR(ESP_ERR_WIFI_NOT_STARTED), PORT_ERROR(ESP_ERR_WIFI_IF),
            PORT_ERROR(ESP_ERR_WIFI_MODE), PORT_ERROR(ESP_ERR_WIFI_STATE), PORT_ERROR(ESP_ERR_WIFI_CONN),
            PORT_ERROR(ESP_ERR_WIFI_SSID), PORT_ERROR(ESP_ERR_WIFI_PASSWORD), PORT_ERROR(ESP_ERR_WIFI_NOT_CONNECT));

/* The driver's memory is an estimate. */
enum { DRIVER_BYTES = 24 << 10, DRIVER_STACK = 6656, DRIVER_PRIORITY = 23 };
/* The driver's task is also told when ESP-NOW has sent a frame. */
enum { FRAME_SENT = -1 };
enum { RSSI = -50, CHANNEL = 1, MIN_PASSWORD = 8 };

static void *driver;

#define WIFI_ASK(...) (driver != NULL ? CHIP_ASK(__VA_ARGS__) : (struct chip_answer){.status = ESP_ERR_WIFI_NOT_INIT})

static void run_driver(void *unused) {
    (void)unused;
    for (;;) {
        wifi_event_sta_disconnected_t left = {.rssi = RSSI};
        struct chip_answer event = CHIP_ASK("wifi.event", .into = left.ssid, .room = sizeof left.ssid);
        int32_t id = (int32_t)event.value[0];
        if (id == FRAME_SENT) {
            espnow_sent(left.ssid, event.value[1] != 0);
            continue;
        }
        left.reason = (uint8_t)event.value[1];
        left.ssid_len = (uint8_t)event.size;
        (void)esp_event_post(WIFI_EVENT, id, id == WIFI_EVENT_STA_DISCONNECTED ? &left : NULL, sizeof left,
                             portMAX_DELAY);
        if (id == WIFI_EVENT_STA_CONNECTED || id == WIFI_EVENT_STA_DISCONNECTED) {
            netif_station_changed(id == WIFI_EVENT_STA_CONNECTED);
        }
    }
}

esp_err_t esp_wifi_init(const wifi_init_config_t *config) {
    if (config == NULL || config->magic != WIFI_INIT_CONFIG_MAGIC) {
        return ESP_ERR_INVALID_ARG;
    }
    if (driver != NULL) {
        return ESP_OK;
    }
    driver = heap_caps_malloc(DRIVER_BYTES, MALLOC_CAP_INTERNAL);
    if (driver == NULL ||
        xTaskCreatePinnedToCore(run_driver, "wifi", DRIVER_STACK, NULL, DRIVER_PRIORITY, NULL, 0) != pdPASS) {
        sealed_free(driver);
        driver = NULL;
        return ESP_ERR_NO_MEM;
    }
    return ESP_OK;
}

esp_err_t esp_wifi_set_mode(wifi_mode_t mode) {
    return mode > WIFI_MODE_APSTA ? ESP_ERR_INVALID_ARG : WIFI_ASK("wifi.set_mode", .arg = {mode}).status;
}

esp_err_t esp_wifi_get_mode(wifi_mode_t *mode) {
    if (mode == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    struct chip_answer answer = WIFI_ASK("wifi.mode");
    if (answer.status == ESP_OK) {
        *mode = (wifi_mode_t)answer.value[0];
    }
    return answer.status;
}

esp_err_t esp_wifi_set_config(wifi_interface_t interface, wifi_config_t *config) {
    if (config == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    if (interface > WIFI_IF_AP) {
        return ESP_ERR_WIFI_IF;
    }
    if (interface == WIFI_IF_AP && config->ap.authmode != WIFI_AUTH_OPEN &&
        strnlen((char *)config->ap.password, MIN_PASSWORD) < MIN_PASSWORD) {
        return ESP_ERR_WIFI_PASSWORD;
    }
    char password[sizeof config->sta.password + 1] = {0};
    memcpy(password, config->sta.password, sizeof config->sta.password);
    return WIFI_ASK("wifi.configure", .arg = {interface}, .text = {password}, .data = config->sta.ssid,
                    .size = strnlen((char *)config->sta.ssid, sizeof config->sta.ssid))
        .status;
}

esp_err_t esp_wifi_set_ps(wifi_ps_type_t type) {
    (void)type; /* the radio never sleeps */
    return driver != NULL ? ESP_OK : ESP_ERR_WIFI_NOT_INIT;
}

esp_err_t esp_wifi_set_channel(uint8_t primary, wifi_second_chan_t second) {
    if (primary < 1 || primary > 14 || second > WIFI_SECOND_CHAN_BELOW) {
        return ESP_ERR_INVALID_ARG;
    }
    return WIFI_ASK("wifi.set_channel").status;
}

esp_err_t esp_wifi_start(void) { return WIFI_ASK("wifi.start").status; }

esp_err_t esp_wifi_stop(void) { return WIFI_ASK("wifi.stop").status; }

esp_err_t esp_wifi_connect(void) { return WIFI_ASK("wifi.connect").status; }

esp_err_t esp_wifi_disconnect(void) { return WIFI_ASK("wifi.disconnect").status; }

static const wifi_ap_record_t access_point = {
    .bssid = {2}, .primary = CHANNEL, .rssi = RSSI, .authmode = WIFI_AUTH_WPA2_PSK};

esp_err_t esp_wifi_sta_get_ap_info(wifi_ap_record_t *record) {
    if (record == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    wifi_ap_record_t joined = access_point;
    esp_err_t err = WIFI_ASK("wifi.joined", .into = joined.ssid, .room = sizeof joined.ssid - 1).status;
    if (err == ESP_OK) {
        *record = joined;
    }
    return err;
}

esp_err_t esp_wifi_scan_start(const wifi_scan_config_t *config, bool block) {
    (void)config; /* there is one access point to find */
    return WIFI_ASK("wifi.scan", .arg = {block}).status;
}

esp_err_t esp_wifi_scan_get_ap_num(uint16_t *count) {
    if (count == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    struct chip_answer found = WIFI_ASK("wifi.found");
    *count = found.size > 0;
    return found.status;
}

esp_err_t esp_wifi_scan_get_ap_records(uint16_t *count, wifi_ap_record_t *records) {
    if (count == NULL || records == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    wifi_ap_record_t record = access_point;
    struct chip_answer found =
        WIFI_ASK("wifi.found", .arg = {true}, .into = record.ssid, .room = sizeof record.ssid - 1);
    *count = *count > 0 && found.size > 0;
    memcpy(records, &record, *count * sizeof record);
    return found.status;
}
