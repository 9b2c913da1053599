/* A build writes the project's CONFIG_ values here. This stands in for them when the port is checked by itself. */
#define CONFIG_SPIRAM 1
