#include <time.h>

#include "esp_crt_bundle.h"
#include "esp_https_ota.h"
#include "esp_mac.h"
#include "esp_netif_sntp.h"
#include "esp_now.h"
#include "esp_tls.h"
#include "network.h"

ESP_EVENT_DEFINE_BASE(OWN_EVENT);

static char heard[64];
static int reason, deliveries, losses, synchronizations;

static void note(void *letter, esp_event_base_t base, int32_t id, void *data) {
    size_t used = strlen(heard);
    snprintf(heard + used, sizeof heard - used, "%s%d ", (char *)letter, base == OWN_EVENT ? *(int *)data : (int)id);
    if (base == WIFI_EVENT && id == WIFI_EVENT_STA_DISCONNECTED) {
        reason = ((wifi_event_sta_disconnected_t *)data)->reason;
    }
}

static bool has_heard(const char *events) {
    pause_for(20);
    bool same = strcmp(heard, events) == 0;
    printf("heard %s\n", heard);
    heard[0] = '\0';
    return same;
}

static void check_event_loop(void) {
    int value = 7;
    CHECK_EQUAL(esp_event_post(OWN_EVENT, 1, &value, sizeof value, 0), ESP_ERR_INVALID_STATE);
    CHECK_EQUAL(esp_event_loop_create_default(), ESP_OK);
    CHECK_EQUAL(esp_event_loop_create_default(), ESP_ERR_INVALID_STATE);
    CHECK_EQUAL(esp_event_handler_register(ESP_EVENT_ANY_BASE, 1, note, ""), ESP_ERR_INVALID_ARG);

    esp_event_handler_instance_t wide = NULL;
    CHECK_EQUAL(esp_event_handler_register(OWN_EVENT, 1, note, "narrow"), ESP_OK);
    CHECK_EQUAL(esp_event_handler_instance_register(OWN_EVENT, ESP_EVENT_ANY_ID, note, "wide", &wide), ESP_OK);
    esp_event_post(OWN_EVENT, 1, &value, sizeof value, 0);
    value = 8;
    esp_event_post(OWN_EVENT, 2, &value, sizeof value, 0);
    CHECK(has_heard("wide7 narrow7 wide8 "));
    esp_event_handler_instance_unregister(OWN_EVENT, ESP_EVENT_ANY_ID, wide);
    esp_event_handler_unregister(OWN_EVENT, 1, note);
    esp_event_post(OWN_EVENT, 1, &value, sizeof value, 0);
    CHECK(has_heard(""));
}

static void on_time(struct timeval *now) { synchronizations += now->tv_sec == time(NULL); }

static void check_joining(void) {
    wifi_config_t config = {.sta.ssid = "home"};
    esp_event_handler_register(WIFI_EVENT, ESP_EVENT_ANY_ID, note, "w");
    esp_event_handler_register(IP_EVENT, IP_EVENT_STA_GOT_IP, note, "ip");
    esp_netif_init();
    esp_netif_t *station = esp_netif_create_default_wifi_sta();
    CHECK_EQUAL(esp_wifi_start(), ESP_ERR_WIFI_NOT_INIT);
    CHECK_EQUAL(esp_wifi_init(&(wifi_init_config_t){0}), ESP_ERR_INVALID_ARG);
    CHECK_EQUAL(esp_wifi_init(&(wifi_init_config_t)WIFI_INIT_CONFIG_DEFAULT()), ESP_OK);
    CHECK_EQUAL(esp_wifi_set_config(WIFI_IF_STA, &config), ESP_ERR_WIFI_MODE);
    esp_wifi_set_mode(WIFI_MODE_STA);
    CHECK_EQUAL(esp_wifi_connect(), ESP_ERR_WIFI_NOT_STARTED);
    esp_wifi_start();
    CHECK_EQUAL(esp_wifi_connect(), ESP_ERR_WIFI_SSID);
    esp_wifi_set_config(WIFI_IF_STA, &config);

    esp_sntp_config_t sntp = ESP_NETIF_SNTP_DEFAULT_CONFIG("time.example");
    sntp.sync_cb = on_time;
    CHECK_EQUAL(esp_netif_sntp_sync_wait(0), ESP_ERR_INVALID_STATE);
    CHECK_EQUAL(esp_netif_sntp_init(&sntp), ESP_OK);
    CHECK_EQUAL(esp_netif_sntp_init(&sntp), ESP_ERR_INVALID_STATE);
    CHECK_EQUAL(esp_netif_sntp_sync_wait(pdMS_TO_TICKS(2000)), ESP_ERR_TIMEOUT);
    CHECK_RANGE(time(NULL), 0, 10);

    /* A join that is given up does not complete the next one early. */
    esp_wifi_connect();
    pause_for(500);
    esp_wifi_disconnect();
    int64_t began = milliseconds();
    CHECK_EQUAL(esp_wifi_connect(), ESP_OK);
    CHECK_EQUAL(esp_wifi_connect(), ESP_ERR_WIFI_CONN);
    CHECK_EQUAL(esp_wifi_scan_start(NULL, true), ESP_ERR_WIFI_STATE);
    CHECK_EQUAL(esp_netif_sntp_sync_wait(portMAX_DELAY), ESP_OK);
    CHECK_RANGE(milliseconds() - began, 1000, 1100);
    CHECK(has_heard("w2 w5 w4 ip0 "));
    CHECK_EQUAL(synchronizations, 1);
    CHECK_EQUAL(reason, WIFI_REASON_ASSOC_LEAVE);

    esp_netif_ip_info_t info;
    CHECK(esp_netif_get_handle_from_ifkey("WIFI_STA_DEF") == station &&
          !esp_netif_get_handle_from_ifkey("WIFI_AP_DEF"));
    CHECK(esp_netif_get_ip_info(station, &info) == ESP_OK && info.ip.addr == htonl(INADDR_LOOPBACK));
}

static void check_scan(void) {
    wifi_ap_record_t records[2];
    uint16_t count = 2;
    CHECK_EQUAL(esp_wifi_scan_start(NULL, true), ESP_OK);
    CHECK(esp_wifi_scan_get_ap_records(&count, records) == ESP_OK && count == 1);
    CHECK(strcmp((char *)records[0].ssid, "home") == 0);
    CHECK(esp_wifi_scan_get_ap_num(&count) == ESP_OK && count == 0);
    CHECK(has_heard("w1 "));
}

static void on_sent(const esp_now_send_info_t *info, esp_now_send_status_t status) {
    deliveries += status == ESP_NOW_SEND_SUCCESS && info->des_addr[0] == 0xFF;
    losses += status == ESP_NOW_SEND_FAIL && info->des_addr[0] == 2;
}

static void check_espnow(void) {
    esp_now_peer_info_t all = {.peer_addr = {0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF}}, one = {.peer_addr = {2}};
    const uint8_t data[] = "x";
    CHECK_EQUAL(esp_now_add_peer(&all), ESP_ERR_ESPNOW_NOT_INIT);
    CHECK(esp_now_init() == ESP_OK && esp_now_register_send_cb(on_sent) == ESP_OK);
    CHECK_EQUAL(esp_now_send(all.peer_addr, data, 1), ESP_ERR_ESPNOW_NOT_FOUND);
    CHECK(esp_now_add_peer(&all) == ESP_OK && esp_now_add_peer(&one) == ESP_OK);
    CHECK_EQUAL(esp_now_add_peer(&one), ESP_ERR_ESPNOW_EXIST);
    CHECK_EQUAL(esp_now_send(NULL, data, 1), ESP_OK);
    pause_for(20);
    CHECK(deliveries == 1 && losses == 1);
}

static void check_access_point(void) {
    uint8_t station[6], access_point[6];
    CHECK(esp_read_mac(station, ESP_MAC_WIFI_STA) == ESP_OK &&
          esp_read_mac(access_point, ESP_MAC_WIFI_SOFTAP) == ESP_OK);
    CHECK_EQUAL(access_point[5], station[5] + 1);
    esp_wifi_set_mode(WIFI_MODE_APSTA);
    wifi_config_t weak = {.ap = {.password = "short", .authmode = WIFI_AUTH_WPA2_PSK}};
    CHECK_EQUAL(esp_wifi_set_config(WIFI_IF_AP, &weak), ESP_ERR_WIFI_PASSWORD);
    esp_wifi_stop();
    CHECK(has_heard("w12 w5 w3 w13 "));
    CHECK_EQUAL(esp_now_send(NULL, (const uint8_t *)"x", 1), ESP_ERR_ESPNOW_IF);
}

static void check_what_is_not_modelled(void) {
    esp_http_client_config_t server = {.url = "https://updates.example/app.bin"};
    CHECK_EQUAL(esp_https_ota(&(esp_https_ota_config_t){&server}), ESP_ERR_INVALID_ARG);
    server.crt_bundle_attach = esp_crt_bundle_attach;
    CHECK_EQUAL(esp_https_ota(&(esp_https_ota_config_t){&server}), ESP_ERR_HTTP_CONNECT);

    esp_tls_t *tls = esp_tls_init();
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    esp_tls_set_conn_sockfd(tls, fd);
    CHECK_EQUAL(esp_tls_conn_new_sync("a.example", 9, 443, &(esp_tls_cfg_t){0}, tls), -1);
    CHECK_EQUAL(esp_tls_conn_write(tls, "x", 1), -1);
    esp_tls_conn_destroy(tls);
    CHECK(close(fd) == -1 && errno == EBADF);
}

void app_main(void) {
    check_event_loop();
    check_joining();
    check_scan();
    check_espnow();
    check_what_is_not_modelled();
    check_access_point();
    printf("time %lld\n", (long long)time(NULL));
    DONE();
}
