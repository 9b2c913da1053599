/* What the HTTP server's handlers call, to read a request or a WebSocket message and to answer it. */
#include <stdio.h>

#include "esp_log.h"
#include "http_server.h"

static struct http_server *server_of(httpd_req_t *request) { return (struct http_server *)request; }

int httpd_req_to_sockfd(httpd_req_t *request) { return request != NULL ? server_of(request)->session->fd : -1; }

int httpd_req_recv(httpd_req_t *request, char *into, size_t room) {
    if (request == NULL || into == NULL) {
        return HTTPD_SOCK_ERR_INVALID;
    }
    return (int)CHIP_ASK("message.read", .arg = {httpd_req_to_sockfd(request), (int64_t)room}, .into = into,
                         .room = room)
        .size;
}

esp_err_t httpd_resp_set_status(httpd_req_t *request, const char *status) {
    if (request == NULL || status == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    server_of(request)->status = status;
    return ESP_OK;
}

esp_err_t httpd_resp_set_type(httpd_req_t *request, const char *type) {
    if (request == NULL || type == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    server_of(request)->type = type;
    return ESP_OK;
}

esp_err_t httpd_resp_set_hdr(httpd_req_t *request, const char *key, const char *value) {
    if (request == NULL || key == NULL || value == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    struct http_server *server = server_of(request);
    if (server->field_count == server->config.max_resp_headers) {
        return ESP_ERR_HTTPD_RESP_HDR;
    }
    server->fields[server->field_count++] = (struct http_field){key, value};
    return ESP_OK;
}

static bool transmit(const struct http_server *server, const char *data, size_t size) {
    return socket_send_all(server->session->fd, data, size, server->config.send_wait_timeout * 1000);
}

static bool send_line(const struct http_server *server, const char *first, const char *between, const char *second) {
    return transmit(server, first, strlen(first)) && transmit(server, between, strlen(between)) &&
           transmit(server, second, strlen(second)) && transmit(server, "\r\n", 2);
}

esp_err_t httpd_resp_send(httpd_req_t *request, const char *body, ssize_t size) {
    if (request == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    const struct http_server *server = server_of(request);
    size_t length = 0;
    if (body != NULL) {
        length = size == HTTPD_RESP_USE_STRLEN ? strlen(body) : (size_t)size;
    }
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%zu", length);
    bool sent = send_line(server, "HTTP/1.1", " ", server->status) &&
                send_line(server, "Content-Type", ": ", server->type) &&
                send_line(server, "Content-Length", ": ", digits);
    for (size_t i = 0; sent && i < server->field_count; i++) {
        sent = send_line(server, server->fields[i].key, ": ", server->fields[i].value);
    }
    return sent && transmit(server, "\r\n", 2) && transmit(server, body, length) ? ESP_OK : ESP_ERR_HTTPD_RESP_SEND;
}

esp_err_t httpd_resp_send_err(httpd_req_t *request, httpd_err_code_t error, const char *message) {
    static const char *const statuses[] = {
        [HTTPD_500_INTERNAL_SERVER_ERROR] = "500 Internal Server Error",
        [HTTPD_400_BAD_REQUEST] = "400 Bad Request",
        [HTTPD_401_UNAUTHORIZED] = "401 Unauthorized",
        [HTTPD_403_FORBIDDEN] = "403 Forbidden",
        [HTTPD_404_NOT_FOUND] = "404 Not Found",
        [HTTPD_405_METHOD_NOT_ALLOWED] = "405 Method Not Allowed",
    };
    const char *status =
        statuses[error < PORT_COUNT(statuses) && statuses[error] != NULL ? error : HTTPD_500_INTERNAL_SERVER_ERROR];
    message = message != NULL ? message : status;
    ESP_LOGW("httpd_txrx", "httpd_resp_send_err: %s - %s", status, message);
    (void)httpd_resp_set_status(request, status);
    (void)httpd_resp_set_type(request, "text/html");
    return httpd_resp_sendstr(request, message);
}

static esp_err_t check_websocket(httpd_req_t *request, const httpd_ws_frame_t *frame) {
    if (request == NULL || frame == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    if (server_of(request)->session->websocket == NULL) {
        ESP_LOGW("httpd_ws", "httpd_ws_check_req: No handshake performed");
        return ESP_ERR_INVALID_STATE;
    }
    return ESP_OK;
}

esp_err_t httpd_ws_recv_frame(httpd_req_t *request, httpd_ws_frame_t *frame, size_t room) {
    esp_err_t err = check_websocket(request, frame);
    if (err != ESP_OK) {
        return err;
    }
    frame->final = true;
    frame->type = server_of(request)->opcode;
    frame->len = server_of(request)->size;
    if (room == 0 || frame->len == 0) {
        return ESP_OK;
    }
    if (frame->len > room) {
        ESP_LOGW("httpd_ws", "httpd_ws_recv_frame: WS Message too long");
        return ESP_ERR_INVALID_SIZE;
    }
    return httpd_req_recv(request, (char *)frame->payload, frame->len) == (int)frame->len ? ESP_OK : ESP_FAIL;
}

esp_err_t httpd_ws_send_frame(httpd_req_t *request, httpd_ws_frame_t *frame) {
    esp_err_t err = check_websocket(request, frame);
    return err != ESP_OK ? err : httpd_ws_send_frame_async(request->handle, httpd_req_to_sockfd(request), frame);
}

esp_err_t httpd_ws_send_frame_async(httpd_handle_t handle, int fd, httpd_ws_frame_t *frame) {
    port_sync();
    if (handle == NULL || frame == NULL || fd <= 0 || http_server_session(handle, fd) == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    if (CHIP_ASK("websocket.send", .arg = {fd, frame->type}, .data = frame->payload,
                 .size = frame->payload != NULL ? frame->len : 0)
            .status != 0) {
        ESP_LOGW("httpd_ws", "httpd_ws_send_frame_async: Failed to send WS header");
        return ESP_FAIL;
    }
    return ESP_OK;
}
