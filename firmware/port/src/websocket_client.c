/* The WebSocket client, whose task connects, pings and hands on what arrives. Package chip speaks the protocol. */
#include <errno.h>
#include <string.h>

#include "esp_log.h"
#include "esp_websocket_client.h"
#include "network.h"

ESP_EVENT_DEFINE_BASE(WEBSOCKET_EVENTS);

enum {
    DEFAULT_BUFFER = 1024,
    DEFAULT_STACK = 4096,
    DEFAULT_PRIORITY = 5,
    DEFAULT_TIMEOUT_MS = 10000,
    DEFAULT_PING_S = 10,
    DEFAULT_PONG_S = 120
};

static const char TAG[] = "websocket_client";

struct esp_websocket_client {
    esp_websocket_client_config_t config;
    struct url url;
    struct transport transport;
    struct event_handler *handlers;
    /* buffer is twice the configured size, as the chip has another for sending. */
    char *buffer;
    /* task is NULL while the client is stopped. */
    TaskHandle_t task;
    bool wanted, connected;
};

static void notify(esp_websocket_client_handle_t client, esp_websocket_event_id_t id, esp_websocket_event_data_t data) {
    data.client = client;
    data.user_context = client->config.user_context;
    event_dispatch(client->handlers, WEBSOCKET_EVENTS, id, &data);
}

static void announce(esp_websocket_client_handle_t client, esp_websocket_event_id_t id) {
    notify(client, id, (esp_websocket_event_data_t){0});
}

static bool open_link(esp_websocket_client_handle_t client) {
    const esp_websocket_client_config_t *config = &client->config;
    enum security security = PLAIN;
    if (strcmp(client->url.scheme, "wss") == 0) {
        security = config->crt_bundle_attach != NULL || config->cert_pem != NULL ? VERIFIED : UNVERIFIED;
    }
    announce(client, WEBSOCKET_EVENT_BEFORE_CONNECT);
    if (!transport_open(&client->transport, &client->url, security, config->network_timeout_ms) ||
        CHIP_ASK("websocket.open", .arg = {client->transport.fd, config->network_timeout_ms * PORT_MILLISECOND},
                 .text = {client->url.authority, client->url.target})
                .status != 0) {
        ESP_LOGE(TAG, "esp_transport_connect() failed with -1");
        return false;
    }
    client->connected = true;
    announce(client, WEBSOCKET_EVENT_CONNECTED);
    return true;
}

/* deliver hands on a message in pieces of the buffer's size. */
static void deliver(esp_websocket_client_handle_t client, uint8_t opcode, int size) {
    esp_websocket_event_data_t piece = {
        .data_ptr = client->buffer, .fin = true, .op_code = opcode, .payload_len = size};
    do {
        int room = client->config.buffer_size;
        piece.data_len = (int)CHIP_ASK("message.read", .arg = {client->transport.fd, room}, .into = client->buffer,
                                       .room = (size_t)room)
                             .size;
        notify(client, WEBSOCKET_EVENT_DATA, piece);
        piece.payload_offset += piece.data_len;
    } while (piece.payload_offset < size);
}

/* serve_link returns false if the link broke, and true if either side closed it. */
static bool serve_link(esp_websocket_client_handle_t client) {
    const esp_websocket_client_config_t *config = &client->config;
    int64_t quiet_since = port_now();
    int64_t pong_due = PORT_NEVER;
    while (client->wanted) {
        if (port_now() - quiet_since > (int64_t)config->ping_interval_sec * PORT_SECOND) {
            quiet_since = port_now();
            CHIP_POST("websocket.send", .arg = {client->transport.fd, WS_TRANSPORT_OPCODES_PING});
            if (pong_due == PORT_NEVER && !config->disable_pingpong_discon) {
                pong_due = quiet_since + config->pingpong_timeout_sec * PORT_SECOND;
            }
        }
        if (port_now() > pong_due) {
            ESP_LOGE(TAG, "Error, no PONG received for more than %d seconds after PING", config->pingpong_timeout_sec);
            return false;
        }
        struct chip_answer message = CHIP_ASK("message.next", .arg = {client->transport.fd, PORT_SECOND});
        if (message.status == EAGAIN) {
            continue;
        }
        if (message.status != 0) {
            ESP_LOGE(TAG, "Error receive data");
            return false;
        }
        quiet_since = port_now();
        deliver(client, (uint8_t)message.value[0], (int)message.value[1]);
        if (message.value[0] == WS_TRANSPORT_OPCODES_PONG) {
            pong_due = PORT_NEVER;
        } else if (message.value[0] == WS_TRANSPORT_OPCODES_CLOSE) {
            client->wanted = client->connected = false;
            announce(client, WEBSOCKET_EVENT_CLOSED);
        }
    }
    return true;
}

static void abort_link(esp_websocket_client_handle_t client) {
    announce(client, WEBSOCKET_EVENT_ERROR);
    client->connected = false;
    transport_close(&client->transport);
    if (client->config.disable_auto_reconnect) {
        client->wanted = false;
    } else {
        ESP_LOGI(TAG, "Reconnect after %d ms", client->config.reconnect_timeout_ms);
    }
    announce(client, WEBSOCKET_EVENT_DISCONNECTED);
}

static void run_client(void *argument) {
    esp_websocket_client_handle_t client = argument;
    announce(client, WEBSOCKET_EVENT_BEGIN);
    while (client->wanted && !(open_link(client) && serve_link(client))) {
        abort_link(client);
        for (int half = 0; half < 2 && client->wanted; half++) {
            vTaskDelay(pdMS_TO_TICKS(client->config.reconnect_timeout_ms / 2));
        }
    }
    announce(client, WEBSOCKET_EVENT_FINISH);
    client->connected = false;
    transport_close(&client->transport);
    client->task = NULL;
    port_signal(client);
    vTaskDelete(NULL);
}

esp_websocket_client_handle_t esp_websocket_client_init(const esp_websocket_client_config_t *config) {
    esp_websocket_client_handle_t client = sealed_calloc(1, sizeof *client);
    if (client == NULL) {
        return NULL;
    }
    client->config = *config;
    client->config.task_name = config->task_name != NULL ? config->task_name : "websocket_task";
    client->config.task_prio = or_default(config->task_prio, DEFAULT_PRIORITY);
    client->config.task_stack = or_default(config->task_stack, DEFAULT_STACK);
    client->config.buffer_size = or_default(config->buffer_size, DEFAULT_BUFFER);
    client->config.reconnect_timeout_ms = or_default(config->reconnect_timeout_ms, DEFAULT_TIMEOUT_MS);
    client->config.network_timeout_ms = or_default(config->network_timeout_ms, DEFAULT_TIMEOUT_MS);
    client->config.ping_interval_sec = (size_t)or_default((int)config->ping_interval_sec, DEFAULT_PING_S);
    client->config.pingpong_timeout_sec = or_default(config->pingpong_timeout_sec, DEFAULT_PONG_S);
    if (url_parse(&client->url, config->uri, NULL)) {
        client->buffer = sealed_malloc(2 * (size_t)client->config.buffer_size);
    } else {
        ESP_LOGE(TAG, "Error parse uri = %s", config->uri != NULL ? config->uri : "");
    }
    if (client->buffer == NULL) {
        (void)esp_websocket_client_destroy(client);
        return NULL;
    }
    return client;
}

esp_err_t esp_websocket_client_destroy(esp_websocket_client_handle_t client) {
    if (client == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    if (client->task != NULL) {
        (void)esp_websocket_client_stop(client);
    }
    event_forget(&client->handlers);
    sealed_free(client->url.scheme);
    sealed_free(client->buffer);
    sealed_free(client);
    return ESP_OK;
}

esp_err_t esp_websocket_register_events(esp_websocket_client_handle_t client, esp_websocket_event_id_t event,
                                        esp_event_handler_t handler, void *argument) {
    if (client == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    return event_listen(&client->handlers, WEBSOCKET_EVENTS, event, handler, argument) != NULL ? ESP_OK
                                                                                               : ESP_ERR_NO_MEM;
}

esp_err_t esp_websocket_client_start(esp_websocket_client_handle_t client) {
    if (client == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    if (client->task != NULL) {
        ESP_LOGE(TAG, "The client has started");
        return ESP_FAIL;
    }
    if (strcmp(client->url.scheme, "ws") != 0 && strcmp(client->url.scheme, "wss") != 0) {
        ESP_LOGE(TAG, "Failed to create websocket transport");
        return ESP_FAIL;
    }
    client->wanted = true;
    const esp_websocket_client_config_t *config = &client->config;
    if (xTaskCreate(run_client, config->task_name, (uint32_t)config->task_stack, client, (UBaseType_t)config->task_prio,
                    &client->task) != pdPASS) {
        ESP_LOGE(TAG, "Error create websocket task");
        return ESP_FAIL;
    }
    ESP_LOGI(TAG, "Started");
    return ESP_OK;
}

esp_err_t esp_websocket_client_stop(esp_websocket_client_handle_t client) {
    if (client == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    if (client->task == NULL) {
        ESP_LOGW(TAG, "Client was not started");
        return ESP_FAIL;
    }
    if (client->task == xTaskGetCurrentTaskHandle()) {
        ESP_LOGE(TAG, "Client cannot be stopped from websocket task");
        return ESP_FAIL;
    }
    client->wanted = false;
    while (client->task != NULL) {
        (void)port_wait(client, PORT_NEVER);
    }
    return ESP_OK;
}

bool esp_websocket_client_is_connected(esp_websocket_client_handle_t client) {
    return client != NULL && client->connected;
}

static int send_message(esp_websocket_client_handle_t client, ws_transport_opcodes_t opcode, const char *data,
                        int size) {
    port_sync();
    if (client == NULL || size < 0 || (data == NULL && size > 0)) {
        ESP_LOGE(TAG, "Invalid arguments");
        return -1;
    }
    if (!client->connected) {
        ESP_LOGE(TAG, "Websocket client is not connected");
        return -1;
    }
    return CHIP_ASK("websocket.send", .arg = {client->transport.fd, opcode}, .data = data, .size = (size_t)size)
                       .status == 0
               ? size
               : -1;
}

int esp_websocket_client_send_bin(esp_websocket_client_handle_t client, const char *data, int size, TickType_t ticks) {
    (void)ticks; /* a message is queued whole */
    return send_message(client, WS_TRANSPORT_OPCODES_BINARY, data, size);
}

int esp_websocket_client_send_text(esp_websocket_client_handle_t client, const char *data, int size, TickType_t ticks) {
    (void)ticks;
    return send_message(client, WS_TRANSPORT_OPCODES_TEXT, data, size);
}
