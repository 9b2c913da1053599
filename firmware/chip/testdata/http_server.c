#include "esp_http_server.h"
#include "network.h"

static SemaphoreHandle_t quit;

static esp_err_t echo_body(httpd_req_t *request) {
    char body[16];
    if (request->content_len > sizeof body) {
        httpd_resp_send_err(request, HTTPD_400_BAD_REQUEST, "too long");
        return ESP_FAIL;
    }
    int size = httpd_req_recv(request, body, sizeof body);
    httpd_resp_set_status(request, "201 Created");
    httpd_resp_set_type(request, request->user_ctx);
    httpd_resp_set_hdr(request, "X-Uri", request->uri);
    return httpd_resp_send(request, body, size);
}

static esp_err_t greet(httpd_req_t *request) {
    httpd_ws_frame_t frame = {.type = HTTPD_WS_TYPE_TEXT, .payload = (uint8_t *)"hi", .len = 2};
    return httpd_ws_send_frame(request, &frame);
}

static esp_err_t echo_frame(httpd_req_t *request) {
    CHECK(request->method != HTTP_GET);
    uint8_t payload[8] = {0};
    httpd_ws_frame_t frame = {.payload = payload};
    esp_err_t err = httpd_ws_recv_frame(request, &frame, sizeof payload - 1);
    if (strcmp((char *)payload, "quit") == 0) {
        xSemaphoreGive(quit);
        return ESP_OK;
    }
    return err != ESP_OK ? err : httpd_ws_send_frame_async(request->handle, httpd_req_to_sockfd(request), &frame);
}

void app_main(void) {
    join();
    quit = xSemaphoreCreateBinary();
    uint32_t heap = esp_get_free_heap_size();
    httpd_handle_t server = NULL, unreachable = NULL;
    httpd_config_t config = HTTPD_DEFAULT_CONFIG();
    CHECK_EQUAL(httpd_start(&unreachable, &config), ESP_OK);
    CHECK_EQUAL(httpd_start(&server, &config), ESP_FAIL);
    config.server_port = 18789;
    config.max_open_sockets = 8;
    CHECK_EQUAL(httpd_start(&server, &config), ESP_ERR_INVALID_ARG);
    config.max_open_sockets = config.max_uri_handlers = 2;
    CHECK_EQUAL(httpd_start(&server, &config), ESP_OK);

    httpd_uri_t post = {.uri = "/echo", .method = HTTP_POST, .handler = echo_body, .user_ctx = "text/plain"};
    httpd_uri_t chat = {
        .uri = "/", .method = HTTP_GET, .handler = echo_frame, .is_websocket = true, .ws_post_handshake_cb = greet};
    CHECK_EQUAL(httpd_register_uri_handler(server, &post), ESP_OK);
    CHECK_EQUAL(httpd_register_uri_handler(server, &post), ESP_ERR_HTTPD_HANDLER_EXISTS);
    CHECK_EQUAL(httpd_register_uri_handler(server, &chat), ESP_OK);
    post.uri = "/third";
    CHECK_EQUAL(httpd_register_uri_handler(server, &post), ESP_ERR_HTTPD_HANDLERS_FULL);
    CHECK_EQUAL(httpd_ws_send_frame_async(server, 63, &(httpd_ws_frame_t){0}), ESP_ERR_INVALID_ARG);
    puts("serving");

    xSemaphoreTake(quit, portMAX_DELAY);
    CHECK(httpd_stop(server) == ESP_OK && httpd_stop(unreachable) == ESP_OK);
    pause_for(100);
    CHECK_EQUAL(esp_get_free_heap_size(), heap);
    DONE();
}
