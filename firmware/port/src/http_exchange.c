/* An HTTP client's requests. It writes them itself, and package chip parses the responses. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "esp_log.h"
#include "http_client.h"

static const char TAG[] = HTTP_CLIENT_TAG;
static const char *const methods[] = {"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"};

static void notify(esp_http_client_handle_t client, esp_http_client_event_t event) {
    event.client = client;
    event.user_data = client->config.user_data;
    if (client->config.event_handler != NULL) {
        (void)client->config.event_handler(&event);
    }
}

#define NOTIFY(client, ...) notify(client, (esp_http_client_event_t){.event_id = __VA_ARGS__})

static int64_t timeout_of(esp_http_client_handle_t client) { return client->config.timeout_ms * PORT_MILLISECOND; }

static bool is_secure(esp_http_client_handle_t client) { return strcmp(client->url.scheme, "https") == 0; }

static esp_err_t connect_to_host(esp_http_client_handle_t client) {
    if (client->transport.fd > 0) {
        return ESP_OK;
    }
    enum security security = PLAIN;
    if (is_secure(client)) {
        security = client->config.crt_bundle_attach != NULL || client->config.cert_pem != NULL ? VERIFIED : UNVERIFIED;
    } else if (strcmp(client->url.scheme, "http") != 0) {
        ESP_LOGE(TAG, "No transport found");
        return ESP_ERR_HTTP_INVALID_TRANSPORT;
    }
    if (!transport_open(&client->transport, &client->url, security, client->config.timeout_ms)) {
        ESP_LOGE(TAG, "Connection failed, sock < 0");
        return ESP_ERR_HTTP_CONNECT;
    }
    NOTIFY(client, HTTP_EVENT_ON_CONNECTED);
    return ESP_OK;
}

static esp_err_t declare_size(esp_http_client_handle_t client, int size) {
    esp_http_client_method_t method = client->config.method;
    bool stated = size > 0 || (size == 0 && method != HTTP_METHOD_GET && method != HTTP_METHOD_HEAD &&
                               method != HTTP_METHOD_DELETE);
    char digits[16];
    (void)snprintf(digits, sizeof digits, "%d", size);
    esp_err_t err = esp_http_client_set_header(client, "Content-Length", stated ? digits : NULL);
    return err != ESP_OK ? err : esp_http_client_set_header(client, "Transfer-Encoding", size < 0 ? "chunked" : NULL);
}

static bool transmit(esp_http_client_handle_t client, const char *data, int size) {
    return socket_send_all(client->transport.fd, data, (size_t)size, client->config.timeout_ms);
}

/* send_head fills the send buffer with whole lines, so none may be longer than that. */
static esp_err_t send_head(esp_http_client_handle_t client) {
    char *buffer = client->send_buffer;
    int room = client->config.buffer_size_tx;
    int used = snprintf(buffer, (size_t)room, "%s %s HTTP/1.1\r\n", methods[client->config.method], client->url.target);
    if (used >= room) {
        ESP_LOGE(TAG, "Out of buffer");
        return ESP_FAIL;
    }
    bool sent = true;
    for (const struct http_header *header = client->headers; header != NULL; header = header->next) {
        const char *end = header->next != NULL ? "\r\n" : "\r\n\r\n";
        int size = snprintf(NULL, 0, "%s: %s%s", header->key, header->value, end);
        if (size >= room) {
            ESP_LOGE("HTTP_HEADER", "Buffer length is small to fit all the headers");
            return ESP_ERR_HTTP_WRITE_DATA;
        }
        if (used + size >= room) {
            sent = sent && transmit(client, buffer, used);
            used = 0;
        }
        used += snprintf(buffer + used, (size_t)(room - used), "%s: %s%s", header->key, header->value, end);
    }
    if (!sent || !transmit(client, buffer, used)) {
        ESP_LOGE(TAG, "Error write request");
        (void)esp_http_client_close(client);
        return ESP_ERR_HTTP_WRITE_DATA;
    }
    client->state = HTTP_REQUESTED;
    NOTIFY(client, HTTP_EVENT_HEADERS_SENT);
    return ESP_OK;
}

static esp_err_t send_request(esp_http_client_handle_t client, int body_size) {
    esp_err_t err = connect_to_host(client);
    err = err != ESP_OK ? err : declare_size(client, body_size);
    return err != ESP_OK ? err : send_head(client);
}

static esp_err_t reported(esp_http_client_handle_t client, esp_err_t err) {
    if (err != ESP_OK) {
        NOTIFY(client, HTTP_EVENT_ERROR);
    }
    return err;
}

esp_err_t esp_http_client_open(esp_http_client_handle_t client, int body_size) {
    return reported(client, send_request(client, body_size));
}

int esp_http_client_write(esp_http_client_handle_t client, const char *data, int size) {
    return client->state != HTTP_IDLE && transmit(client, data, size) ? size : ESP_FAIL;
}

/* take_headers hands on the response's headers, which come as keys and values that end with NUL. */
static esp_err_t take_headers(esp_http_client_handle_t client, size_t size) {
    char *headers = sealed_malloc(size + 1);
    if (headers == NULL) {
        return ESP_ERR_HTTP_FETCH_HEADER;
    }
    (void)CHIP_ASK("http.headers", .arg = {client->transport.fd}, .into = headers, .room = size);
    sealed_free(client->location);
    client->location = NULL;
    for (char *key = headers; key < headers + size;) {
        char *value = key + strlen(key) + 1;
        char *next = value + strlen(value) + 1;
        if (client->location == NULL && strcasecmp(key, "Location") == 0) {
            client->location = sealed_strdup(value);
        }
        NOTIFY(client, HTTP_EVENT_ON_HEADER, .header_key = key, .header_value = value);
        key = next;
    }
    sealed_free(headers);
    NOTIFY(client, HTTP_EVENT_ON_HEADERS_COMPLETE);
    return ESP_OK;
}

static esp_err_t receive_head(esp_http_client_handle_t client) {
    client->status = -1;
    struct chip_answer head = CHIP_ASK("http.head", .arg = {client->transport.fd, timeout_of(client)},
                                       .text = {methods[client->config.method]});
    if (head.status == EAGAIN) {
        ESP_LOGW(TAG, "Connection timed out before data was ready!");
        return ESP_ERR_HTTP_EAGAIN;
    }
    if (head.status != 0) {
        return ESP_ERR_HTTP_FETCH_HEADER;
    }
    client->state = HTTP_ANSWERED;
    client->status = (int)head.value[0];
    client->content_length = head.value[1];
    client->keep_alive = head.value[2] != 0;
    NOTIFY(client, HTTP_EVENT_ON_STATUS_CODE, .data = &client->status, .data_len = sizeof client->status);
    return take_headers(client, (size_t)head.value[3]);
}

int64_t esp_http_client_fetch_headers(esp_http_client_handle_t client) {
    esp_err_t err = client->state != HTTP_IDLE ? receive_head(client) : ESP_FAIL;
    if (err != ESP_OK) {
        return err == ESP_ERR_HTTP_EAGAIN ? -err : ESP_FAIL;
    }
    return client->content_length > 0 ? client->content_length : 0;
}

/* receive_piece puts the body's next bytes in the receive buffer. There are none at its end. */
static struct chip_answer receive_piece(esp_http_client_handle_t client, int most) {
    int room = most < client->config.buffer_size ? most : client->config.buffer_size;
    struct chip_answer piece = CHIP_ASK("http.body", .arg = {client->transport.fd, timeout_of(client), room},
                                        .into = client->receive_buffer, .room = (size_t)room);
    if (piece.size > 0) {
        NOTIFY(client, HTTP_EVENT_ON_DATA, .data = client->receive_buffer, .data_len = (int)piece.size);
    }
    return piece;
}

int esp_http_client_read(esp_http_client_handle_t client, char *into, int room) {
    int count = 0;
    while (count < room) {
        struct chip_answer piece = receive_piece(client, room - count);
        if (piece.status != 0 && count == 0) {
            return piece.status == EAGAIN ? -ESP_ERR_HTTP_EAGAIN : ESP_FAIL;
        }
        if (piece.size == 0) {
            break;
        }
        memcpy(into + count, client->receive_buffer, piece.size);
        count += (int)piece.size;
    }
    return count;
}

static esp_err_t receive_body(esp_http_client_handle_t client) {
    struct chip_answer piece;
    do {
        piece = receive_piece(client, client->config.buffer_size);
    } while (piece.size > 0);
    client->state = HTTP_IDLE;
    if (piece.status != 0) {
        ESP_LOGE(TAG, "Incomplete data received");
        return piece.status == EAGAIN ? ESP_ERR_HTTP_READ_TIMEOUT : ESP_ERR_HTTP_INCOMPLETE_DATA;
    }
    NOTIFY(client, HTTP_EVENT_ON_FINISH);
    return client->keep_alive ? ESP_OK : esp_http_client_close(client);
}

static bool is_redirect(int status) { return (status >= 301 && status <= 303) || status == 307 || status == 308; }

static esp_err_t check_status(esp_http_client_handle_t client, int redirects) {
    if (client->status / 100 != 2 && redirects >= client->config.max_redirection_count) {
        ESP_LOGE(TAG, "Error, reach max_redirection_count count=%d", redirects);
        return ESP_ERR_HTTP_MAX_REDIRECT;
    }
    if (client->status == 401) {
        ESP_LOGW(TAG, "This request requires authentication, but does not provide header information for that");
        return ESP_ERR_NOT_SUPPORTED;
    }
    if (is_redirect(client->status) && client->config.disable_auto_redirect) {
        NOTIFY(client, HTTP_EVENT_REDIRECT);
    }
    return ESP_OK;
}

static esp_err_t exchange(esp_http_client_handle_t client, int redirects) {
    esp_err_t err = ESP_OK;
    if (client->state == HTTP_IDLE) {
        err = send_request(client, client->body_size);
        if (err == ESP_OK && !transmit(client, client->body, client->body_size)) {
            ESP_LOGE(TAG, "Error upload data");
            return ESP_ERR_HTTP_WRITE_DATA;
        }
    }
    if (err == ESP_OK && client->state == HTTP_REQUESTED) {
        err = receive_head(client);
    }
    if (err != ESP_OK) {
        return err;
    }
    err = check_status(client, redirects);
    if (err != ESP_OK) {
        ESP_LOGE(TAG, "Error response");
        return err;
    }
    return receive_body(client);
}

static esp_err_t follow(esp_http_client_handle_t client) {
    if (client->location == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    if (is_secure(client) && strncasecmp(client->location, "http:", strlen("http:")) == 0) {
        return ESP_ERR_HTTP_REDIRECT_DOWNGRADE;
    }
    char origin[256];
    (void)snprintf(origin, sizeof origin, "%s://%s", client->url.scheme, client->url.authority);
    return http_client_move(client, client->location, origin);
}

esp_err_t esp_http_client_perform(esp_http_client_handle_t client) {
    esp_err_t err = ESP_OK;
    for (int redirects = 0; err == ESP_OK; redirects++) {
        err = exchange(client, redirects);
        if (err != ESP_OK || !is_redirect(client->status) || client->config.disable_auto_redirect) {
            break;
        }
        err = follow(client);
    }
    return err == ESP_ERR_HTTP_EAGAIN ? err : reported(client, err);
}

esp_err_t esp_http_client_close(esp_http_client_handle_t client) {
    if (client->transport.fd > 0) {
        NOTIFY(client, HTTP_EVENT_DISCONNECTED);
        transport_close(&client->transport);
    }
    client->state = HTTP_IDLE;
    return ESP_OK;
}
