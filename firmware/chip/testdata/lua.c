/* Lua takes time, obeys the firmware's hook, and reaches nothing of the host's. */
#include "lua.h"
#include "check.h"
#include "esp_timer.h"
#include "freertos/FreeRTOS.h"
#include "lauxlib.h"
#include "lualib.h"

static int64_t deadline;

static void check_deadline(lua_State *state, lua_Debug *event) {
    if (esp_timer_get_time() > deadline) {
        luaL_error(state, "too slow");
    }
}

static int64_t timed(lua_State *state, const char *script, int want) {
    int64_t began = esp_timer_get_time();
    if (luaL_dostring(state, script) != want) {
        printf("FAILED: %s: %s\n", script, lua_tostring(state, -1));
    }
    return esp_timer_get_time() - began;
}

void app_main(void) {
    size_t heap = esp_get_free_heap_size();
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    CHECK(heap - esp_get_free_heap_size() > 10000);
    CHECK_RANGE(timed(state, "for i = 1, 100000 do end", 0), 10000, 200000);
    CHECK_RANGE(timed(state, "coroutine.wrap(function() for i = 1, 100000 do end end)()", 0), 10000, 200000);
    timed(state, "assert(not os.execute('true') and not os.getenv('PATH') and not io.open('/dev/null'))", 0);
    timed(state, "print(_VERSION, tostring({}), math.random(1000000))", 0);

    deadline = esp_timer_get_time() + 50000;
    lua_sethook(state, check_deadline, LUA_MASKCOUNT, 100);
    CHECK_RANGE(timed(state, "while true do end", 1), 49900, 51000);
    lua_close(state);
    CHECK_EQUAL(esp_get_free_heap_size(), heap);
    DONE();
}
