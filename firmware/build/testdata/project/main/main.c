#include "espagent_config.h"
#include <stdio.h>

int main(void) {
    printf("role %s %s\n", ESPAGENT_SECRET_NODE_ROLE, ESPAGENT_SECRET_NODE_CAPABILITIES);
    printf("wifi %s\n", ESPAGENT_SECRET_WIFI_SSID);
    printf("mqtt %s:%d %s\n", ESPAGENT_SECRET_SENSOR_MQTT_BROKER, ESPAGENT_SECRET_SENSOR_MQTT_PORT, STATE_TOPIC);
    printf("key %s\n", ESPAGENT_SECRET_MESH_AUTH_KEY);
    printf("llm %s %s %s %s\n", ESPAGENT_LLM_API_URL, ESPAGENT_OPENAI_API_URL, ESPAGENT_SECRET_API_KEY,
           ESPAGENT_NVS_LLM);
    printf("proxy [%s] %s %s\n", ESPAGENT_SECRET_PROXY_HOST, ESPAGENT_NVS_PROXY, ESPAGENT_NVS_PROACTIVE);
    printf("feishu %s [%s]\n", "https://open.feishu.cn/open-apis", ESPAGENT_SECRET_FEISHU_APP_ID);
    printf("gateway %d for %d\n", ESPAGENT_ENABLE_LOCAL_WS_GATEWAY, ESPAGENT_WS_MAX_CLIENTS);
}
