#define ESPAGENT_SECRET_WIFI_SSID "workshop"
#define ESPAGENT_SECRET_API_KEY "the owner's key"
#define ESPAGENT_SECRET_PROXY_HOST "the owner's proxy"
#define ESPAGENT_SECRET_FEISHU_APP_ID "the owner's bot"
