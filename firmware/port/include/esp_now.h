#pragma once

#include "esp_wifi.h"

#define ESP_ERR_ESPNOW_NOT_INIT 0x3065
#define ESP_ERR_ESPNOW_ARG 0x3066
#define ESP_ERR_ESPNOW_FULL 0x3068
#define ESP_ERR_ESPNOW_NOT_FOUND 0x3069
#define ESP_ERR_ESPNOW_EXIST 0x306B
#define ESP_ERR_ESPNOW_IF 0x306C

#define ESP_NOW_ETH_ALEN 6
#define ESP_NOW_KEY_LEN 16
#define ESP_NOW_MAX_TOTAL_PEER_NUM 20
#define ESP_NOW_MAX_DATA_LEN 250
#define ESP_NOW_MAX_DATA_LEN_V2 1470

typedef enum { ESP_NOW_SEND_SUCCESS, ESP_NOW_SEND_FAIL } esp_now_send_status_t;

typedef struct {
    uint8_t peer_addr[ESP_NOW_ETH_ALEN], lmk[ESP_NOW_KEY_LEN], channel;
    wifi_interface_t ifidx;
    bool encrypt;
} esp_now_peer_info_t;

typedef struct {
    uint8_t *des_addr;
} esp_now_send_info_t;

typedef struct {
    uint8_t *src_addr, *des_addr;
} esp_now_recv_info_t;

typedef void (*esp_now_send_cb_t)(const esp_now_send_info_t *info, esp_now_send_status_t status);
typedef void (*esp_now_recv_cb_t)(const esp_now_recv_info_t *info, const uint8_t *data, int size);

esp_err_t esp_now_init(void);
esp_err_t esp_now_register_send_cb(esp_now_send_cb_t callback);
esp_err_t esp_now_register_recv_cb(esp_now_recv_cb_t callback);
esp_err_t esp_now_add_peer(const esp_now_peer_info_t *peer);
bool esp_now_is_peer_exist(const uint8_t *address);
esp_err_t esp_now_send(const uint8_t *address, const uint8_t *data, size_t size);
