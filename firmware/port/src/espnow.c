/* ESP-NOW with nobody in range. A broadcast goes out, as it needs no answer; any other frame fails. */
#include <string.h>

#include "esp_now.h"
#include "network.h"

PORT_ERRORS(PORT_ERROR(ESP_ERR_ESPNOW_NOT_INIT), PORT_ERROR(ESP_ERR_ESPNOW_ARG), PORT_ERROR(ESP_ERR_ESPNOW_FULL),
            PORT_ERROR(ESP_ERR_ESPNOW_NOT_FOUND), PORT_ERROR(ESP_ERR_ESPNOW_EXIST), PORT_ERROR(ESP_ERR_ESPNOW_IF));

static bool initialized;
static esp_now_send_cb_t on_sent;
static esp_now_peer_info_t peers[ESP_NOW_MAX_TOTAL_PEER_NUM];
static size_t peer_count;

esp_err_t esp_now_init(void) {
    wifi_mode_t mode = WIFI_MODE_NULL;
    esp_err_t err = esp_wifi_get_mode(&mode);
    initialized = err == ESP_OK;
    return err;
}

esp_err_t esp_now_register_send_cb(esp_now_send_cb_t callback) {
    if (!initialized) {
        return ESP_ERR_ESPNOW_NOT_INIT;
    }
    on_sent = callback;
    return ESP_OK;
}

esp_err_t esp_now_register_recv_cb(esp_now_recv_cb_t callback) {
    (void)callback; /* nothing ever arrives */
    return initialized ? ESP_OK : ESP_ERR_ESPNOW_NOT_INIT;
}

static bool has_address(const esp_now_peer_info_t *peer, const uint8_t *address) {
    return memcmp(peer->peer_addr, address, ESP_NOW_ETH_ALEN) == 0;
}

bool esp_now_is_peer_exist(const uint8_t *address) {
    for (size_t i = 0; address != NULL && i < peer_count; i++) {
        if (has_address(&peers[i], address)) {
            return true;
        }
    }
    return false;
}

esp_err_t esp_now_add_peer(const esp_now_peer_info_t *peer) {
    if (!initialized) {
        return ESP_ERR_ESPNOW_NOT_INIT;
    }
    if (peer == NULL || peer->ifidx > WIFI_IF_AP) {
        return ESP_ERR_ESPNOW_ARG;
    }
    if (esp_now_is_peer_exist(peer->peer_addr)) {
        return ESP_ERR_ESPNOW_EXIST;
    }
    if (peer_count == PORT_COUNT(peers)) {
        return ESP_ERR_ESPNOW_FULL;
    }
    peers[peer_count++] = *peer;
    return ESP_OK;
}

esp_err_t esp_now_send(const uint8_t *address, const uint8_t *data, size_t size) {
    if (!initialized) {
        return ESP_ERR_ESPNOW_NOT_INIT;
    }
    if (data == NULL || size == 0 || size > ESP_NOW_MAX_DATA_LEN_V2) {
        return ESP_ERR_ESPNOW_ARG;
    }
    esp_err_t err = ESP_ERR_ESPNOW_NOT_FOUND;
    for (const esp_now_peer_info_t *peer = peers; peer < peers + peer_count; peer++) {
        if (address == NULL || has_address(peer, address)) {
            err = CHIP_ASK("wifi.send_frame", .arg = {peer->ifidx}, .data = peer->peer_addr, .size = ESP_NOW_ETH_ALEN)
                      .status;
        }
    }
    return err;
}

void espnow_sent(uint8_t *address, bool delivered) {
    if (on_sent != NULL) {
        on_sent(&(esp_now_send_info_t){.des_addr = address}, delivered ? ESP_NOW_SEND_SUCCESS : ESP_NOW_SEND_FAIL);
    }
}
