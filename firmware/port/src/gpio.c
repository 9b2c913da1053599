/* GPIO, and the matrix that connects the other peripherals to pins. */
#include "driver.h"

static const char TAG[] = "gpio";

/* reserved has the pins that a driver has taken as outputs, and inputs those that were last set up to be read. */
static uint64_t reserved, inputs;

/* The last level read, and how long it holds. A loop that polls a pin then need not ask the chip each time. */
static struct {
    int pin, level;
    int64_t until;
} known;

static void set_mode(int pin, gpio_mode_t mode) {
    inputs = (mode & GPIO_MODE_INPUT) != 0 ? inputs | BIT64(pin) : inputs & ~BIT64(pin);
    known.until = 0;
    CHIP_POST("gpio.mode", .arg = {pin, mode});
}

static void set_pull_up(int pin, bool up) {
    known.until = 0;
    CHIP_POST("gpio.pull_up", .arg = {pin, up});
}

void pad_connect(const char *tag, int pin, const char *peripheral, int unit, bool inverted) {
    if (!GPIO_IS_VALID_GPIO(pin)) {
        return;
    }
    if ((reserved & BIT64(pin)) != 0) {
        ESP_LOGW(tag, "GPIO %d is not usable, maybe conflict with others", pin);
    }
    reserved |= BIT64(pin);
    known.until = 0;
    CHIP_POST("gpio.connect", .arg = {pin, unit, inverted}, .text = {peripheral});
}

void pad_forget(int pin) {
    if (GPIO_IS_VALID_GPIO(pin)) {
        reserved &= ~BIT64(pin);
    }
}

void pad_release(int pin) {
    pad_forget(pin);
    if (GPIO_IS_VALID_GPIO(pin)) {
        set_mode(pin, (inputs & BIT64(pin)) != 0 ? GPIO_MODE_INPUT : GPIO_MODE_DISABLE);
    }
}

esp_err_t gpio_config(const gpio_config_t *config) {
    port_sync();
    if (config->pin_bit_mask == 0 || (config->pin_bit_mask & ~SOC_GPIO_VALID_GPIO_MASK) != 0) {
        ESP_LOGE(TAG, "GPIO_PIN mask error ");
        return ESP_ERR_INVALID_ARG;
    }
    for (int pin = 0; pin < GPIO_NUM_MAX; pin++) {
        if ((config->pin_bit_mask & BIT64(pin)) == 0) {
            continue;
        }
        if ((reserved & BIT64(pin)) != 0) {
            ESP_LOGW(TAG, "conflict found for GPIO[%d]", pin);
        }
        if ((config->mode & GPIO_MODE_OUTPUT) != 0) {
            reserved |= BIT64(pin);
        }
        set_mode(pin, config->mode);
        set_pull_up(pin, config->pull_up_en && !config->pull_down_en);
    }
    return ESP_OK;
}

esp_err_t gpio_reset_pin(gpio_num_t pin) {
    DRIVER_CHECK_ARG(GPIO_IS_VALID_GPIO(pin), "GPIO number error");
    port_sync();
    pad_forget(pin);
    set_mode(pin, GPIO_MODE_DISABLE);
    set_pull_up(pin, true);
    return ESP_OK;
}

esp_err_t gpio_set_direction(gpio_num_t pin, gpio_mode_t mode) {
    DRIVER_CHECK_ARG(GPIO_IS_VALID_GPIO(pin), "GPIO number error");
    port_sync();
    set_mode(pin, mode);
    return ESP_OK;
}

esp_err_t gpio_set_pull_mode(gpio_num_t pin, gpio_pull_mode_t pull) {
    DRIVER_CHECK_ARG(GPIO_IS_VALID_GPIO(pin), "GPIO number error");
    DRIVER_CHECK_ARG(pull <= GPIO_FLOATING, "GPIO pull mode error");
    port_sync();
    set_pull_up(pin, pull == GPIO_PULLUP_ONLY);
    return ESP_OK;
}

esp_err_t gpio_set_level(gpio_num_t pin, uint32_t level) {
    DRIVER_CHECK_ARG(GPIO_IS_VALID_OUTPUT_GPIO(pin), "GPIO output gpio_num error");
    port_sync();
    known.until = 0;
    CHIP_POST("gpio.write", .arg = {pin, level != 0});
    return ESP_OK;
}

int gpio_get_level(gpio_num_t pin) {
    if (!GPIO_IS_VALID_GPIO(pin)) {
        return 0;
    }
    port_sync();
    if (pin != known.pin || port_now() >= known.until) {
        struct chip_answer answer = CHIP_ASK("gpio.read", .arg = {pin});
        known.pin = pin;
        known.level = (int)answer.value[0];
        known.until = answer.value[1];
    }
    return known.level;
}
