#include "esp_crt_bundle.h"
#include "esp_http_client.h"
#include "network.h"

static struct {
    char body[4096], answer_header[32];
    int size, largest_piece, connections;
} got;

static esp_err_t on_event(esp_http_client_event_t *event) {
    if (event->event_id == HTTP_EVENT_ON_DATA) {
        memcpy(got.body + got.size, event->data, (size_t)event->data_len);
        got.size += event->data_len;
        got.largest_piece = event->data_len > got.largest_piece ? event->data_len : got.largest_piece;
    } else if (event->event_id == HTTP_EVENT_ON_HEADER && strcmp(event->header_key, "X-Answer") == 0) {
        snprintf(got.answer_header, sizeof got.answer_header, "%s", event->header_value);
    }
    got.connections += event->event_id == HTTP_EVENT_ON_CONNECTED;
    return ESP_OK;
}

static esp_http_client_handle_t client_of(const char *url) {
    memset(&got, 0, sizeof got);
    return esp_http_client_init(&(esp_http_client_config_t){
        .url = url, .event_handler = on_event, .timeout_ms = 2000, .crt_bundle_attach = esp_crt_bundle_attach});
}

static esp_err_t get(const char *url, int status) {
    esp_http_client_handle_t client = client_of(url);
    esp_err_t err = esp_http_client_perform(client);
    CHECK_EQUAL(esp_http_client_get_status_code(client), status);
    esp_http_client_cleanup(client);
    return err;
}

static void check_post(void) {
    esp_http_client_handle_t client = client_of("https://web.test:8443/echo?a=%zz");
    esp_http_client_set_method(client, HTTP_METHOD_POST);
    esp_http_client_set_header(client, "content-type", "old");
    esp_http_client_set_header(client, "Content-Type", "text/plain");
    CHECK_EQUAL(esp_http_client_set_post_field(client, "hello", 5), ESP_OK);
    CHECK_EQUAL(esp_http_client_perform(client), ESP_OK);
    CHECK(strcmp(got.body, "POST web.test:8443 /echo?a=%zz [text/plain] hello") == 0);
    CHECK_EQUAL(esp_http_client_get_content_length(client), got.size);
    CHECK(strcmp(got.answer_header, "42") == 0);
    char *value = NULL;
    CHECK_EQUAL(esp_http_client_get_header(client, "X-Answer", &value), ESP_ERR_NOT_FOUND);

    got.size = 0;
    esp_http_client_set_method(client, HTTP_METHOD_HEAD);
    CHECK_EQUAL(esp_http_client_perform(client), ESP_OK);
    CHECK(got.size == 0 && got.connections == 1);
    esp_http_client_cleanup(client);
}

static void check_stream(void) {
    char text[64] = {0};
    esp_http_client_handle_t client = client_of("http://web.test/echo");
    esp_http_client_set_method(client, HTTP_METHOD_PUT);
    CHECK_EQUAL(esp_http_client_fetch_headers(client), ESP_FAIL);
    CHECK(esp_http_client_open(client, 2) == ESP_OK && esp_http_client_write(client, "hi", 2) == 2);
    CHECK_EQUAL(esp_http_client_fetch_headers(client), 24);
    CHECK(esp_http_client_read(client, text, 4) == 4 && esp_http_client_read(client, text + 4, 50) == 20);
    CHECK(strcmp(text, "PUT web.test /echo [] hi") == 0);
    esp_http_client_cleanup(client);
}

static void check_responses(void) {
    CHECK_EQUAL(get("http://web.test/chunks", 200), ESP_OK);
    CHECK(got.size == 3000 && got.largest_piece == 512);
    CHECK_EQUAL(get("http://web.test/missing", 404), ESP_OK);
    CHECK_EQUAL(get("http://web.test/private", 401), ESP_ERR_NOT_SUPPORTED);
    CHECK_EQUAL(get("http://web.test/moved?to=/echo", 200), ESP_OK);
    CHECK_EQUAL(get("http://web.test/moved?to=http://elsewhere.example/", 302), ESP_ERR_HTTP_CONNECT);
    CHECK_EQUAL(get("https://web.test/moved?to=http://web.test/echo", 302), ESP_ERR_HTTP_REDIRECT_DOWNGRADE);
    CHECK_EQUAL(get("http://web.test/loop", 302), ESP_ERR_HTTP_MAX_REDIRECT);
}

static void check_failures(void) {
    CHECK(client_of("http://web.test/a b") == NULL && client_of("web.test") == NULL && client_of(NULL) == NULL);
    CHECK_EQUAL(get("ftp://web.test/", 0), ESP_ERR_HTTP_INVALID_TRANSPORT);
    CHECK_EQUAL(get("https://elsewhere.example/", 0), ESP_ERR_HTTP_CONNECT);
    CHECK_EQUAL(get("http://refusing.test/", 0), ESP_ERR_HTTP_CONNECT);
    CHECK_EQUAL(get("http://web.test/hang-up", -1), ESP_ERR_HTTP_FETCH_HEADER);
    CHECK_EQUAL(get("http://web.test/cut", 200), ESP_ERR_HTTP_INCOMPLETE_DATA);
    CHECK_EQUAL(get("http://web.test/stall", 200), ESP_ERR_HTTP_READ_TIMEOUT);
    int64_t began = milliseconds();
    CHECK_EQUAL(get("http://web.test/silent", -1), ESP_ERR_HTTP_EAGAIN);
    CHECK_RANGE(milliseconds() - began, 2000, 2050);

    char too_long[600];
    snprintf(too_long, sizeof too_long, "http://web.test/%0500d", 0);
    CHECK_EQUAL(get(too_long, 0), ESP_FAIL);

    esp_http_client_handle_t trusting =
        esp_http_client_init(&(esp_http_client_config_t){.url = "https://web.test/echo"});
    CHECK_EQUAL(esp_http_client_perform(trusting), ESP_ERR_HTTP_CONNECT);
    esp_http_client_cleanup(trusting);
}

void app_main(void) {
    join();
    uint32_t heap = esp_get_free_heap_size();
    check_post();
    check_stream();
    check_responses();
    check_failures();
    CHECK_EQUAL(esp_get_free_heap_size(), heap);
    DONE();
}
