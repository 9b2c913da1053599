/* The two network interfaces, and their addresses. */
#include <arpa/inet.h>
#include <string.h>

#include "esp_log.h"
#include "esp_mac.h"
#include "esp_netif.h"
#include "network.h"

ESP_EVENT_DEFINE_BASE(IP_EVENT);

struct esp_netif_obj {
    const char *key;
    bool created;
    esp_netif_ip_info_t info;
};

static esp_netif_t station = {.key = "WIFI_STA_DEF"}, access_point = {.key = "WIFI_AP_DEF"};
static bool initialized;

esp_err_t esp_netif_init(void) {
    initialized = true;
    return ESP_OK;
}

void netif_require(void) { configASSERT(initialized && "Invalid mbox"); }

static esp_netif_ip_info_t subnet(const char *address) {
    return (esp_netif_ip_info_t){{inet_addr(address)}, {inet_addr("255.255.255.0")}, {inet_addr(address)}};
}

static esp_netif_t *create(esp_netif_t *netif) {
    if (netif->created) {
        ESP_LOGE("esp_netif_lwip",
                 "esp_netif_new_api: Failed to configure netif (config or if_key is NULL or duplicate key)");
    }
    configASSERT(!netif->created);
    netif->created = true;
    return netif;
}

esp_netif_t *esp_netif_create_default_wifi_sta(void) { return create(&station); }

esp_netif_t *esp_netif_create_default_wifi_ap(void) {
    access_point.info = subnet("192.168.4.1");
    return create(&access_point);
}

esp_netif_t *esp_netif_get_handle_from_ifkey(const char *key) {
    esp_netif_t *netif = strcmp(key, station.key) == 0 ? &station : &access_point;
    return netif->created && strcmp(key, netif->key) == 0 ? netif : NULL;
}

esp_err_t esp_netif_get_ip_info(esp_netif_t *netif, esp_netif_ip_info_t *info) {
    if (netif == NULL || info == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    *info = netif->info;
    return ESP_OK;
}

void netif_station_changed(bool joined) {
    station.info = (esp_netif_ip_info_t){0};
    if (!joined || !station.created) {
        return;
    }
    /* A harness dials the address that the firmware prints, so it must be of this host. */
    station.info = subnet("127.0.0.1");
    ip_event_got_ip_t event = {.esp_netif = &station, .ip_info = station.info};
    ESP_LOGI("esp_netif_handlers", "sta ip: " IPSTR ", mask: " IPSTR ", gw: " IPSTR, IP2STR(&event.ip_info.ip),
             IP2STR(&event.ip_info.netmask), IP2STR(&event.ip_info.gw));
    (void)esp_event_post(IP_EVENT, IP_EVENT_STA_GOT_IP, &event, sizeof event, 0);
}

esp_err_t esp_read_mac(uint8_t *mac, esp_mac_type_t type) {
    if (mac == NULL || type > ESP_MAC_ETH) {
        return ESP_ERR_INVALID_ARG;
    }
    return CHIP_ASK("wifi.mac", .arg = {type}, .into = mac, .room = 6).status;
}
