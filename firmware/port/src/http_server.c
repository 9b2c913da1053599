/* The HTTP server, whose task calls the firmware's handlers. Package chip parses requests and WebSocket messages. */
#include "http_server.h"

#include <errno.h>
#include <sys/socket.h>

#include "esp_log.h"

PORT_ERRORS(PORT_ERROR(ESP_ERR_HTTPD_HANDLERS_FULL), PORT_ERROR(ESP_ERR_HTTPD_HANDLER_EXISTS),
            PORT_ERROR(ESP_ERR_HTTPD_INVALID_REQ), PORT_ERROR(ESP_ERR_HTTPD_RESP_HDR),
            PORT_ERROR(ESP_ERR_HTTPD_RESP_SEND), PORT_ERROR(ESP_ERR_HTTPD_ALLOC_MEM), PORT_ERROR(ESP_ERR_HTTPD_TASK));

struct http_session *http_server_session(struct http_server *server, int fd) {
    for (size_t i = 0; i < server->config.max_open_sockets; i++) {
        if (server->sessions[i].fd == fd) {
            return &server->sessions[i];
        }
    }
    return NULL;
}

static void end_session(struct http_session *session) {
    int fd = session->fd;
    *session = (struct http_session){0};
    (void)sealed_close(fd);
}

static void admit(struct http_server *server) {
    struct http_session *session = http_server_session(server, 0);
    if (session == NULL) {
        session = server->sessions;
        for (size_t i = 1; i < server->config.max_open_sockets; i++) {
            session = server->sessions[i].last_used < session->last_used ? &server->sessions[i] : session;
        }
        end_session(session);
    }
    int fd = sealed_socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0) {
        ESP_LOGE("httpd", "httpd_accept_conn: error in accept (%d)", errno);
    } else {
        *session = (struct http_session){.fd = fd, .last_used = port_now()};
    }
    CHIP_POST("server.accept", .arg = {server->own[0], fd});
}

static const httpd_uri_t *find_route(const struct http_server *server, const char *uri, int method,
                                     httpd_err_code_t *error) {
    size_t length = strcspn(uri, "?");
    *error = HTTPD_404_NOT_FOUND;
    for (size_t i = 0; i < server->config.max_uri_handlers && server->routes[i].uri != NULL; i++) {
        const httpd_uri_t *route = &server->routes[i];
        if (strlen(route->uri) == length && strncmp(route->uri, uri, length) == 0) {
            if ((int)route->method == method) {
                return route;
            }
            *error = HTTPD_405_METHOD_NOT_ALLOWED;
        }
    }
    return NULL;
}

static bool is_websocket(const httpd_uri_t *route) {
#ifdef CONFIG_HTTPD_WS_SUPPORT
    return route->is_websocket && route->method == HTTP_GET;
#else
    (void)route;
    return false;
#endif
}

/* Since ESP-IDF 6.0.1 the route's own handler is not called for the handshake. */
static esp_err_t upgrade(struct http_server *server, const httpd_uri_t *route) {
    if (CHIP_ASK("server.upgrade", .arg = {server->session->fd}).status != 0) {
        return ESP_FAIL;
    }
    server->session->websocket = route;
#ifdef CONFIG_HTTPD_WS_POST_HANDSHAKE_CB_SUPPORT
    if (route->ws_post_handshake_cb != NULL) {
        return route->ws_post_handshake_cb(&server->request);
    }
#endif
    return ESP_OK;
}

static esp_err_t serve_request(struct http_server *server, bool asks_upgrade) {
    httpd_req_t *request = &server->request;
    httpd_err_code_t error = HTTPD_404_NOT_FOUND;
    const httpd_uri_t *route = find_route(server, request->uri, request->method, &error);
    if (route == NULL) {
        if (error == HTTPD_404_NOT_FOUND) {
            ESP_LOGW("httpd_uri", "httpd_uri: URI '%s' not found", request->uri);
        } else {
            ESP_LOGW("httpd_uri", "httpd_uri: Method '%d' not allowed for URI '%s'", request->method, request->uri);
        }
        (void)httpd_resp_send_err(request, error, NULL);
        return ESP_FAIL;
    }
    request->user_ctx = route->user_ctx;
    if (asks_upgrade && is_websocket(route)) {
        return upgrade(server, route);
    }
    if (route->handler(request) != ESP_OK) {
        ESP_LOGW("httpd_uri", "httpd_uri: uri handler execution failed");
        return ESP_FAIL;
    }
    CHIP_POST("server.next_request", .arg = {server->session->fd});
    return ESP_OK;
}

static esp_err_t serve_session(struct http_server *server, struct http_session *session) {
    httpd_req_t *request = &server->request;
    *request = (httpd_req_t){.handle = server};
    struct chip_answer message =
        CHIP_ASK("message.next", .arg = {session->fd}, .into = request->uri, .room = sizeof request->uri - 1);
    if (message.status != 0) {
        return ESP_FAIL;
    }
    session->last_used = port_now();
    server->session = session;
    server->size = (size_t)message.value[1];
    server->status = "200 OK";
    server->type = "text/html";
    server->field_count = 0;
    if (session->websocket == NULL) {
        request->method = (int)message.value[0];
        request->content_len = server->size;
        return serve_request(server, message.value[2] != 0);
    }
    server->opcode = (httpd_ws_type_t)message.value[0];
    if (server->opcode >= HTTPD_WS_TYPE_CLOSE) {
        return server->opcode == HTTPD_WS_TYPE_CLOSE ? ESP_FAIL : ESP_OK;
    }
    request->user_ctx = session->websocket->user_ctx;
    return session->websocket->handler(request);
}

static void run_server(void *argument) {
    struct http_server *server = argument;
    for (;;) {
        bool admitting = server->config.lru_purge_enable || http_server_session(server, 0) != NULL;
        struct chip_answer ready = CHIP_ASK("server.wait", .arg = {server->own[0], admitting});
        if (ready.status != 0) {
            break;
        }
        struct http_session *session = http_server_session(server, (int)ready.value[0]);
        if (session == NULL) {
            admit(server);
        } else if (serve_session(server, session) != ESP_OK) {
            end_session(session);
        }
    }
    server->running = false;
    port_signal(server);
    vTaskDelete(NULL);
}

static void destroy(struct http_server *server) {
    for (size_t i = 0; server->sessions != NULL && i < server->config.max_open_sockets; i++) {
        if (server->sessions[i].fd > 0) {
            end_session(&server->sessions[i]);
        }
    }
    for (size_t i = 0; i < PORT_COUNT(server->own) && server->own[i] > 0; i++) {
        (void)sealed_close(server->own[i]);
    }
    for (size_t i = 0; server->routes != NULL && i < server->config.max_uri_handlers; i++) {
        sealed_free((char *)server->routes[i].uri);
    }
    sealed_free(server->routes);
    sealed_free(server->sessions);
    sealed_free(server->fields);
    sealed_free(server);
}

static esp_err_t start(struct http_server *server) {
    const httpd_config_t *config = &server->config;
    server->routes = sealed_calloc(config->max_uri_handlers, sizeof *server->routes);
    server->sessions = sealed_calloc(config->max_open_sockets, sizeof *server->sessions);
    server->fields = sealed_calloc(config->max_resp_headers, sizeof *server->fields);
    if (server->routes == NULL || server->sessions == NULL || server->fields == NULL) {
        return ESP_ERR_HTTPD_ALLOC_MEM;
    }
    for (size_t i = 0; i < PORT_COUNT(server->own); i++) {
        server->own[i] = sealed_socket(AF_INET, SOCK_STREAM, 0);
        if (server->own[i] < 0) {
            ESP_LOGE("httpd", "httpd_server_init: error in socket (%d)", errno);
            return ESP_FAIL;
        }
    }
    int error = CHIP_ASK("server.listen", .arg = {server->own[0], config->server_port}).status;
    if (error != 0) {
        ESP_LOGE("httpd", "httpd_server_init: error in listen (%d)", error);
        return ESP_FAIL;
    }
    server->running = true;
    return xTaskCreatePinnedToCore(run_server, "httpd", (uint32_t)config->stack_size, server, config->task_priority,
                                   NULL, config->core_id) == pdPASS
               ? ESP_OK
               : ESP_ERR_HTTPD_TASK;
}

esp_err_t httpd_start(httpd_handle_t *handle, const httpd_config_t *config) {
    if (handle == NULL || config == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    enum { MOST = CONFIG_LWIP_MAX_SOCKETS - 3 };
    if (config->max_open_sockets > MOST) {
        ESP_LOGE("httpd", "Config option max_open_sockets is too large (max allowed %d)", MOST);
        return ESP_ERR_INVALID_ARG;
    }
    struct http_server *server = sealed_calloc(1, sizeof *server);
    if (server == NULL) {
        return ESP_ERR_HTTPD_ALLOC_MEM;
    }
    server->config = *config;
    esp_err_t err = start(server);
    if (err == ESP_OK) {
        *handle = server;
    } else {
        destroy(server);
    }
    return err;
}

esp_err_t httpd_stop(httpd_handle_t handle) {
    struct http_server *server = handle;
    if (server == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    CHIP_POST("socket.shutdown", .arg = {server->own[0]});
    while (server->running) {
        (void)port_wait(server, PORT_NEVER);
    }
    destroy(server);
    return ESP_OK;
}

esp_err_t httpd_register_uri_handler(httpd_handle_t handle, const httpd_uri_t *uri) {
    struct http_server *server = handle;
    if (server == NULL || uri == NULL) {
        return ESP_ERR_INVALID_ARG;
    }
    httpd_err_code_t error = HTTPD_404_NOT_FOUND;
    if (find_route(server, uri->uri, (int)uri->method, &error) != NULL) {
        ESP_LOGW("httpd_uri", "httpd_register_uri_handler: handler %s with method %d already registered", uri->uri,
                 uri->method);
        return ESP_ERR_HTTPD_HANDLER_EXISTS;
    }
    for (httpd_uri_t *route = server->routes; route < server->routes + server->config.max_uri_handlers; route++) {
        if (route->uri == NULL) {
            char *path = sealed_strdup(uri->uri);
            *route = *uri;
            route->uri = path;
            return path != NULL ? ESP_OK : ESP_ERR_HTTPD_ALLOC_MEM;
        }
    }
    ESP_LOGW("httpd_uri", "httpd_register_uri_handler: no slots left for registering handler");
    return ESP_ERR_HTTPD_HANDLERS_FULL;
}
