#include "esp_websocket_client.h"
#include "network.h"

static char heard[256];

static void on_event(void *unused, esp_event_base_t base, int32_t id, void *data) {
    static const char *const names[] = {"error", "connected", "disconnected", "data", "closed"};
    const esp_websocket_event_data_t *piece = data;
    size_t used = strlen(heard);
    if (id == WEBSOCKET_EVENT_DATA) {
        snprintf(heard + used, sizeof heard - used, "%x:%d/%d:", piece->op_code, piece->payload_offset,
                 piece->payload_len);
        strncat(heard, piece->data_ptr, piece->op_code < WS_TRANSPORT_OPCODES_CLOSE ? (size_t)piece->data_len : 0);
        strcat(heard, " ");
    } else if (id <= WEBSOCKET_EVENT_CLOSED) {
        snprintf(heard + used, sizeof heard - used, "%s ", names[id]);
    }
    CHECK(unused == NULL && base == WEBSOCKET_EVENTS);
}

static bool hears_within(int ms, const char *events) {
    pause_for(ms);
    bool same = strcmp(heard, events) == 0;
    printf("heard %s\n", heard);
    heard[0] = '\0';
    return same;
}

static esp_websocket_client_handle_t start(const char *uri, bool reconnects) {
    esp_websocket_client_config_t config = {.uri = uri,
                                            .buffer_size = 4,
                                            .disable_auto_reconnect = !reconnects,
                                            .reconnect_timeout_ms = 2000,
                                            .network_timeout_ms = 1000,
                                            .pingpong_timeout_sec = 5};
    esp_websocket_client_handle_t client = esp_websocket_client_init(&config);
    esp_websocket_register_events(client, WEBSOCKET_EVENT_ANY, on_event, NULL);
    CHECK_EQUAL(esp_websocket_client_send_text(client, "x", 1, 0), -1);
    CHECK_EQUAL(esp_websocket_client_start(client), ESP_OK);
    return client;
}

static void check_conversation(void) {
    esp_websocket_client_handle_t client = start("ws://web.test/echo", true);
    CHECK(hears_within(100, "connected ") && esp_websocket_client_is_connected(client));
    CHECK_EQUAL(esp_websocket_client_start(client), ESP_FAIL);
    CHECK_EQUAL(esp_websocket_client_send_bin(client, "abcdef", 6, 0), 6);
    CHECK_EQUAL(esp_websocket_client_send_text(client, "g", 1, 0), 1);
    CHECK(hears_within(100, "2:0/6:abcd 2:4/6:ef 1:0/1:g "));
    CHECK(hears_within(12000, "a:0/0: "));
    esp_websocket_client_send_text(client, "cut", 3, 0);
    CHECK(hears_within(1900, "error disconnected ") && !esp_websocket_client_is_connected(client));
    CHECK(hears_within(200, "connected "));
    esp_websocket_client_send_text(client, "close", 5, 0);
    CHECK(hears_within(5000, "8:0/2: closed "));
    CHECK_EQUAL(esp_websocket_client_stop(client), ESP_FAIL);

    CHECK_EQUAL(esp_websocket_client_start(client), ESP_OK);
    CHECK(hears_within(100, "connected "));
    CHECK_EQUAL(esp_websocket_client_stop(client), ESP_OK);
    CHECK(hears_within(100, "") && !esp_websocket_client_is_connected(client));
    esp_websocket_client_destroy(client);
}

static void check_failure(const char *uri, int ms, const char *events) {
    esp_websocket_client_handle_t client = start(uri, false);
    CHECK(hears_within(ms, events));
    esp_websocket_client_destroy(client);
}

void app_main(void) {
    join();
    uint32_t heap = esp_get_free_heap_size();
    CHECK(esp_websocket_client_init(&(esp_websocket_client_config_t){.uri = "nowhere"}) == NULL);
    check_conversation();
    check_failure("ws://elsewhere.example/", 100, "error disconnected ");
    check_failure("wss://web.test/echo", 100, "error disconnected ");
    check_failure("ws://web.test/missing", 100, "error disconnected ");
    check_failure("ws://web.test/silent", 1100, "error disconnected ");
    check_failure("ws://web.test/deaf", 18000, "connected error disconnected ");
    pause_for(100);
    CHECK_EQUAL(esp_get_free_heap_size(), heap);

    /* The power is cut under this one. */
    start("ws://web.test/echo", true);
    CHECK(hears_within(100, "connected "));
    DONE();
}
