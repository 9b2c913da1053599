/* An HTTP client: http_client.c keeps its settings, and http_exchange.c carries out its requests. */
#pragma once

#include "esp_http_client.h"
#include "network.h"

#define HTTP_CLIENT_TAG "HTTP_CLIENT"

struct http_header {
    struct http_header *next;
    char *value;
    char key[];
};

struct esp_http_client {
    esp_http_client_config_t config;
    struct url url;
    struct http_header *headers;
    const char *body;
    int body_size;
    char *receive_buffer, *send_buffer;

    struct transport transport;
    enum { HTTP_IDLE, HTTP_REQUESTED, HTTP_ANSWERED } state;
    int status;
    /* content_length is -1 if the response does not say. */
    int64_t content_length;
    bool keep_alive;
    char *location;
};

/* http_client_move resolves a URL against base, which may be NULL, and makes it the client's. */
esp_err_t http_client_move(esp_http_client_handle_t client, const char *text, const char *base);
