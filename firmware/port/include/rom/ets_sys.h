#pragma once

#include "esp_rom_sys.h"

#define ets_delay_us esp_rom_delay_us
