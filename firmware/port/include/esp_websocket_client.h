#pragma once

#include "esp_event.h"

typedef struct esp_websocket_client *esp_websocket_client_handle_t;

ESP_EVENT_DECLARE_BASE(WEBSOCKET_EVENTS);
typedef enum {
    WEBSOCKET_EVENT_ANY = -1,
    WEBSOCKET_EVENT_ERROR,
    WEBSOCKET_EVENT_CONNECTED,
    WEBSOCKET_EVENT_DISCONNECTED,
    WEBSOCKET_EVENT_DATA,
    WEBSOCKET_EVENT_CLOSED,
    WEBSOCKET_EVENT_BEFORE_CONNECT,
    WEBSOCKET_EVENT_BEGIN,
    WEBSOCKET_EVENT_FINISH
} esp_websocket_event_id_t;

typedef enum {
    WS_TRANSPORT_OPCODES_CONT = 0x0,
    WS_TRANSPORT_OPCODES_TEXT = 0x1,
    WS_TRANSPORT_OPCODES_BINARY = 0x2,
    WS_TRANSPORT_OPCODES_CLOSE = 0x8,
    WS_TRANSPORT_OPCODES_PING = 0x9,
    WS_TRANSPORT_OPCODES_PONG = 0xA,
} ws_transport_opcodes_t;

typedef struct {
    const char *data_ptr;
    int data_len;
    bool fin;
    uint8_t op_code;
    esp_websocket_client_handle_t client;
    void *user_context;
    int payload_len, payload_offset;
} esp_websocket_event_data_t;

typedef struct {
    const char *uri, *cert_pem, *task_name;
    bool disable_auto_reconnect;
    void *user_context;
    int task_prio, task_stack, buffer_size;
    int pingpong_timeout_sec;
    bool disable_pingpong_discon;
    esp_err_t (*crt_bundle_attach)(void *config);
    bool keep_alive_enable;
    int reconnect_timeout_ms, network_timeout_ms;
    size_t ping_interval_sec;
} esp_websocket_client_config_t;

esp_websocket_client_handle_t esp_websocket_client_init(const esp_websocket_client_config_t *config);
esp_err_t esp_websocket_client_destroy(esp_websocket_client_handle_t client);
esp_err_t esp_websocket_register_events(esp_websocket_client_handle_t client, esp_websocket_event_id_t event,
                                        esp_event_handler_t handler, void *argument);
esp_err_t esp_websocket_client_start(esp_websocket_client_handle_t client);
esp_err_t esp_websocket_client_stop(esp_websocket_client_handle_t client);
bool esp_websocket_client_is_connected(esp_websocket_client_handle_t client);
int esp_websocket_client_send_bin(esp_websocket_client_handle_t client, const char *data, int size, TickType_t ticks);
int esp_websocket_client_send_text(esp_websocket_client_handle_t client, const char *data, int size, TickType_t ticks);
