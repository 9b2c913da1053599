#!/bin/sh
set -eu
[ "$*" = build ]
mkdir -p build
cc -Werror -o build/settings main/*.c
cp -R "$(dirname "$0")/template/." build
{
	build/settings
	grep -r '' spiffs_data | sort
} >build/spiffs.bin
