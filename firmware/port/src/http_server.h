/* An HTTP server: http_server.c runs it, and http_response.c has what its handlers call. */
#pragma once

#include "esp_http_server.h"
#include "network.h"

struct http_session {
    /* fd is zero while the slot is free. */
    int fd;
    int64_t last_used;
    /* websocket is the handler of an upgraded session. */
    const httpd_uri_t *websocket;
};

struct http_field {
    const char *key, *value;
};

struct http_server {
    /* request is first, so that a handler's argument leads here. */
    httpd_req_t request;
    httpd_config_t config;
    /* own are the sockets that the server takes for itself. The first listens. */
    int own[3];
    bool running;
    httpd_uri_t *routes;
    struct http_session *sessions;

    /* These are of the request or message in hand. */
    struct http_session *session;
    httpd_ws_type_t opcode;
    size_t size;
    const char *status, *type;
    struct http_field *fields;
    size_t field_count;
};

struct http_session *http_server_session(struct http_server *server, int fd);
