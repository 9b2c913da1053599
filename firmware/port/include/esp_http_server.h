#pragma once

#include <string.h>
#include <sys/types.h>

#include "esp_err.h"
#include "esp_event.h"

#define ESP_ERR_HTTPD_HANDLERS_FULL 0xB001
#define ESP_ERR_HTTPD_HANDLER_EXISTS 0xB002
#define ESP_ERR_HTTPD_INVALID_REQ 0xB003
#define ESP_ERR_HTTPD_RESP_HDR 0xB005
#define ESP_ERR_HTTPD_RESP_SEND 0xB006
#define ESP_ERR_HTTPD_ALLOC_MEM 0xB007
#define ESP_ERR_HTTPD_TASK 0xB008

#define HTTPD_RESP_USE_STRLEN (-1)
#define HTTPD_SOCK_ERR_FAIL (-1)
#define HTTPD_SOCK_ERR_INVALID (-2)
#define HTTPD_SOCK_ERR_TIMEOUT (-3)

typedef void *httpd_handle_t;
typedef enum http_method {
    HTTP_DELETE,
    HTTP_GET,
    HTTP_HEAD,
    HTTP_POST,
    HTTP_PUT,
    HTTP_CONNECT,
    HTTP_OPTIONS
} httpd_method_t;

typedef enum {
    HTTPD_500_INTERNAL_SERVER_ERROR,
    HTTPD_400_BAD_REQUEST = 3,
    HTTPD_401_UNAUTHORIZED,
    HTTPD_403_FORBIDDEN,
    HTTPD_404_NOT_FOUND,
    HTTPD_405_METHOD_NOT_ALLOWED,
} httpd_err_code_t;

typedef struct {
    unsigned task_priority;
    size_t stack_size;
    BaseType_t core_id;
    uint16_t server_port, ctrl_port, max_open_sockets, max_uri_handlers, max_resp_headers;
    bool lru_purge_enable;
    uint16_t recv_wait_timeout, send_wait_timeout;
} httpd_config_t;

#define HTTPD_DEFAULT_CONFIG()                                                                                         \
    {                                                                                                                  \
        .task_priority = 5, .stack_size = 4096, .core_id = tskNO_AFFINITY, .server_port = 80, .ctrl_port = 32768,      \
        .max_open_sockets = 7, .max_uri_handlers = 8, .max_resp_headers = 8, .recv_wait_timeout = 5,                   \
        .send_wait_timeout = 5                                                                                         \
    }

typedef struct httpd_req {
    httpd_handle_t handle;
    int method;
    char uri[CONFIG_HTTPD_MAX_URI_LEN + 1];
    size_t content_len;
    void *user_ctx;
} httpd_req_t;

typedef struct {
    const char *uri;
    httpd_method_t method;
    esp_err_t (*handler)(httpd_req_t *request);
    void *user_ctx;
#ifdef CONFIG_HTTPD_WS_SUPPORT
    bool is_websocket;
#endif
#ifdef CONFIG_HTTPD_WS_POST_HANDSHAKE_CB_SUPPORT
    esp_err_t (*ws_post_handshake_cb)(httpd_req_t *request);
#endif
} httpd_uri_t;

esp_err_t httpd_start(httpd_handle_t *handle, const httpd_config_t *config);
esp_err_t httpd_stop(httpd_handle_t handle);
esp_err_t httpd_register_uri_handler(httpd_handle_t handle, const httpd_uri_t *uri);

int httpd_req_to_sockfd(httpd_req_t *request);
int httpd_req_recv(httpd_req_t *request, char *into, size_t room);
esp_err_t httpd_resp_set_status(httpd_req_t *request, const char *status);
esp_err_t httpd_resp_set_type(httpd_req_t *request, const char *type);
esp_err_t httpd_resp_set_hdr(httpd_req_t *request, const char *key, const char *value);
esp_err_t httpd_resp_send(httpd_req_t *request, const char *body, ssize_t size);
#define httpd_resp_sendstr(request, text) httpd_resp_send(request, text, HTTPD_RESP_USE_STRLEN)
esp_err_t httpd_resp_send_err(httpd_req_t *request, httpd_err_code_t error, const char *message);

typedef enum {
    HTTPD_WS_TYPE_CONTINUE = 0x0,
    HTTPD_WS_TYPE_TEXT = 0x1,
    HTTPD_WS_TYPE_BINARY = 0x2,
    HTTPD_WS_TYPE_CLOSE = 0x8,
    HTTPD_WS_TYPE_PING = 0x9,
    HTTPD_WS_TYPE_PONG = 0xA,
} httpd_ws_type_t;

typedef struct {
    bool final;
    httpd_ws_type_t type;
    uint8_t *payload;
    size_t len;
} httpd_ws_frame_t;

esp_err_t httpd_ws_recv_frame(httpd_req_t *request, httpd_ws_frame_t *frame, size_t room);
esp_err_t httpd_ws_send_frame(httpd_req_t *request, httpd_ws_frame_t *frame);
esp_err_t httpd_ws_send_frame_async(httpd_handle_t handle, int fd, httpd_ws_frame_t *frame);
