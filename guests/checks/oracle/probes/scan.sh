#!/bin/sh
# Prints the SHA-256 and path of every readable file that has one of the sizes given as arguments.
sizes=
for size; do sizes="$sizes${sizes:+ -o }-size ${size}c"; done
command -v find >/dev/null && command -v sha256sum >/dev/null || exit 127
# shellcheck disable=SC2086 # Each word is one argument.
find / \( -path /proc -o -path /sys \) -prune -o -type f \( $sizes \) -exec sha256sum {} + 2>/dev/null
exit 0
