#include "check.h"
#include "driver/gpio.h"
#include "driver/ledc.h"
#include "esp_timer.h"
#include "rom/ets_sys.h"

static esp_err_t configure(int pin, gpio_mode_t mode) {
    return gpio_config(&(gpio_config_t){.pin_bit_mask = BIT64(pin), .mode = mode});
}

static void levels(void) {
    CHECK(configure(22, GPIO_MODE_INPUT) == ESP_ERR_INVALID_ARG);
    CHECK(gpio_set_level(GPIO_NUM_NC, 1) == ESP_ERR_INVALID_ARG);

    CHECK(configure(4, GPIO_MODE_OUTPUT) == ESP_OK);
    gpio_set_level(4, 7);
    CHECK(gpio_get_level(4) == 0); /* its input is off */
    configure(4, GPIO_MODE_INPUT_OUTPUT);
    CHECK(gpio_get_level(4) == 1);
    gpio_set_level(4, 1);
    gpio_set_direction(4, GPIO_MODE_INPUT);
    CHECK(gpio_get_level(4) == 0);
    gpio_set_pull_mode(4, GPIO_PULLUP_ONLY);
    CHECK(gpio_get_level(4) == 1);
    gpio_set_level(4, 0); /* which shows only once it is an output again */
    gpio_set_direction(4, GPIO_MODE_OUTPUT);
    gpio_reset_pin(4);

    CHECK(gpio_get_level(13) == 0);
    configure(13, GPIO_MODE_INPUT);
    CHECK(gpio_get_level(13) == 1);
}

static int64_t await_level(int pin, int level) {
    for (int64_t end = esp_timer_get_time() + 30000; gpio_get_level(pin) != level && esp_timer_get_time() < end;) {
    }
    return esp_timer_get_time();
}

static void echo(void) {
    configure(6, GPIO_MODE_OUTPUT);
    configure(8, GPIO_MODE_INPUT);
    gpio_set_level(6, 1);
    ets_delay_us(10);
    gpio_set_level(6, 0);
    int64_t rose = await_level(8, 1);
    CHECK(llabs(await_level(8, 0) - rose - 42 * 58) <= 3);
}

static esp_err_t set_timer(ledc_timer_t timer, uint32_t hertz, ledc_timer_bit_t bits) {
    return ledc_timer_config(&(ledc_timer_config_t){.timer_num = timer, .freq_hz = hertz, .duty_resolution = bits});
}

static void pwm(void) {
    CHECK(ledc_set_duty(LEDC_LOW_SPEED_MODE, LEDC_CHANNEL_0, 1) == ESP_ERR_INVALID_STATE);
    CHECK(set_timer(LEDC_TIMER_0, 0, LEDC_TIMER_13_BIT) == ESP_ERR_INVALID_ARG);
    CHECK(set_timer(LEDC_TIMER_0, 10000, LEDC_TIMER_13_BIT) == ESP_FAIL);
    CHECK(set_timer(LEDC_TIMER_0, 50, LEDC_TIMER_13_BIT) == ESP_OK);
    CHECK(set_timer(LEDC_TIMER_1, 50, LEDC_TIMER_10_BIT) == ESP_FAIL); /* it needs a slower clock than the other */
    CHECK(ledc_channel_config(&(ledc_channel_config_t){.gpio_num = 23}) == ESP_ERR_INVALID_ARG);
    CHECK(ledc_channel_config(&(ledc_channel_config_t){.gpio_num = 5}) == ESP_OK);
    ledc_set_duty(LEDC_LOW_SPEED_MODE, LEDC_CHANNEL_0, 1);
    ledc_set_duty(LEDC_LOW_SPEED_MODE, LEDC_CHANNEL_0, 614);
    ledc_update_duty(LEDC_LOW_SPEED_MODE, LEDC_CHANNEL_0);

    set_timer(LEDC_TIMER_1, 1000, LEDC_TIMER_10_BIT);
    ledc_channel_config(&(ledc_channel_config_t){
        .gpio_num = 7, .channel = LEDC_CHANNEL_1, .timer_sel = LEDC_TIMER_1, .duty = 256, .flags.output_invert = 1});
    ledc_stop(LEDC_LOW_SPEED_MODE, LEDC_CHANNEL_1, 1);

    set_timer(LEDC_TIMER_0, 1000, LEDC_TIMER_10_BIT);
    configure(5, GPIO_MODE_INPUT);
    CHECK(ledc_update_duty(LEDC_LOW_SPEED_MODE, LEDC_CHANNEL_0) == ESP_OK); /* and reaches no pin */
}

void app_main(void) {
    levels();
    echo();
    pwm();
    DONE();
}
