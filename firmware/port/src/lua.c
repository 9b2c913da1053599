/* Time for a Lua library that came compiled, and so counts no blocks: a hook charges for its instructions.
 * The build links this file only then, and has the linker wrap the three functions. */
#include <lauxlib.h>
#include <lua.h>

#include "port.h"

enum { BLOCKS_PER_INSTRUCTION = 8, INSTRUCTIONS_PER_HOOK = 1000, MAX_STATES = 64 };

/* The hook that the firmware has set, for each Lua state and its coroutines. */
static struct hook {
    const void *registry;
    lua_Hook function;
    int mask;
} hooks[MAX_STATES];

void __real_lua_sethook(lua_State *state, lua_Hook function, int mask, int count);
/* Before 5.5 there is no seed, and the one that is passed on is never read. */
lua_State *__real_lua_newstate(lua_Alloc allocate, void *data, unsigned seed);
void __real_lua_close(lua_State *state);

static struct hook *find(const void *registry) {
    for (struct hook *hook = hooks; hook < hooks + MAX_STATES; hook++) {
        if (hook->registry == registry) {
            return hook;
        }
    }
    return NULL;
}

static const void *registry_of(lua_State *state) { return lua_topointer(state, LUA_REGISTRYINDEX); }

static void charge(lua_State *state, lua_Debug *event) {
    if (event->event == LUA_HOOKCOUNT) {
        port_work((int64_t)lua_gethookcount(state) * BLOCKS_PER_INSTRUCTION);
    }
    const struct hook *hook = find(registry_of(state));
    if (hook != NULL && hook->function != NULL && (event->event != LUA_HOOKCOUNT || (hook->mask & LUA_MASKCOUNT))) {
        hook->function(state, event);
    }
}

void __wrap_lua_sethook(lua_State *state, lua_Hook function, int mask, int count) {
    struct hook *hook = find(registry_of(state));
    hook = hook != NULL ? hook : find(NULL);
    configASSERT(hook);
    *hook = (struct hook){registry_of(state), function, mask};
    __real_lua_sethook(state, charge, mask | LUA_MASKCOUNT, (mask & LUA_MASKCOUNT) ? count : INSTRUCTIONS_PER_HOOK);
}

lua_State *__wrap_lua_newstate(lua_Alloc allocate, void *data, unsigned seed) {
    /* More states than the port can follow are as many as do not fit in memory. */
    lua_State *state = find(NULL) != NULL ? __real_lua_newstate(allocate, data, seed) : NULL;
    if (state != NULL) {
        __wrap_lua_sethook(state, NULL, 0, 0);
    }
    return state;
}

void __wrap_lua_close(lua_State *state) {
    struct hook *hook = find(registry_of(state));
    __real_lua_close(state);
    if (hook != NULL) {
        *hook = (struct hook){0};
    }
}
