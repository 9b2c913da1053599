#!/bin/sh
set -eu
dir=$(dirname "$0")
version=$(cat "$dir/version")
if [ "$1" = version ]; then
	echo "/opt/esp/v9.9/venv/site.py:1: DeprecationWarning: a path can hold another version" >&2
	case $version in 4*) name=esptool.py ;; *) name=esptool ;; esac
	printf '%s v%s\n%s\n' "$name" "$version" "$version"
	exit
fi

# Each version takes only its own spelling.
spelled() {
	case $version:$1 in
	5*:*_* | 4*:*[a-z]-*) echo "invalid choice: $1" >&2 && exit 2 ;;
	esac
}

while [ "${1#--}" != "$1" ]; do
	case $1 in
	--port) board=$dir/${2##*/} ;;
	--baud) baud=$2 ;;
	--before) spelled "$2" ;;
	--after) spelled "$2" && after=$2 ;;
	esac
	shift 2
done
spelled "$1"
command=${1%%[-_]*}-${1#*[-_]}
shift
while [ $# -gt 0 ] && [ "${1#--}" != "$1" ]; do
	spelled "$1"
	shift 2
done

echo "$command ${after%%[-_]*}-reset" >>"$board.calls"
echo "$baud" >"$board.baud"
[ -f "$board.flash" ] || head -c 262144 /dev/zero | tr '\0' o >"$board.flash"
if [ -f "$board.fail" ] && [ "$(cat "$board.fail")" = "$command" ]; then
	[ -n "${NO_COLOR-}" ] || printf '\033[1A\033[2K'
	echo "A fatal error occurred: The chip stopped responding." >&2
	exit 2
fi
slice() { tail -c +$(($1 + 1)) "$board.flash" | head -c $(($2)); }

case $command in
read-mac)
	sum=$(echo "$board" | cksum)
	printf 'MAC: 24:58:7c:00:%02x:%02x\n' $((${sum% *} / 256 % 256)) $((${sum% *} % 256))
	;;
read-flash) slice "$1" "$2" >"$3" ;;
write-flash)
	while [ $# -gt 0 ]; do
		dd if="$2" of="$board.flash" bs=4096 seek=$(($1 / 4096)) conv=notrunc 2>/dev/null
		shift 2
	done
	;;
verify-flash)
	while [ $# -gt 0 ]; do
		slice "$1" "$(wc -c <"$2")" | cmp -s - "$2" || exit 2
		shift 2
	done
	;;
*) exit 2 ;;
esac
