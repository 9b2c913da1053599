#pragma once

#include "esp_event.h"

typedef struct esp_netif_obj esp_netif_t;

typedef struct {
    /* In network order. */
    uint32_t addr;
} esp_ip4_addr_t;

typedef struct {
    esp_ip4_addr_t ip, netmask, gw;
} esp_netif_ip_info_t;

#define IPSTR "%d.%d.%d.%d"
#define esp_ip4_addr_get_byte(address, index) (((const uint8_t *)&(address)->addr)[index])
#define IP2STR(address)                                                                                                \
    esp_ip4_addr_get_byte(address, 0), esp_ip4_addr_get_byte(address, 1), esp_ip4_addr_get_byte(address, 2),           \
        esp_ip4_addr_get_byte(address, 3)

ESP_EVENT_DECLARE_BASE(IP_EVENT);
typedef enum { IP_EVENT_STA_GOT_IP, IP_EVENT_STA_LOST_IP } ip_event_t;

typedef struct {
    esp_netif_t *esp_netif;
    esp_netif_ip_info_t ip_info;
    bool ip_changed;
} ip_event_got_ip_t;

esp_err_t esp_netif_init(void);
esp_netif_t *esp_netif_create_default_wifi_sta(void);
esp_netif_t *esp_netif_create_default_wifi_ap(void);
esp_netif_t *esp_netif_get_handle_from_ifkey(const char *key);
esp_err_t esp_netif_get_ip_info(esp_netif_t *netif, esp_netif_ip_info_t *info);
