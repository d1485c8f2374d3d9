#!/bin/sh
# Prints the size, owner, SHA-256 and path of the reference: the file at $1, or else one of $2 bytes with the hash $3.
path=$1
if [ ! -f "$path" ] && [ -n "$2" ]; then
  path=$(find / \( -path /proc -o -path /sys \) -prune -o -type f -size "$2c" -exec sha256sum {} + 2>/dev/null |
    sed -n "s/^$3  //p" | head -n 1)
fi
[ -f "$path" ] || exit 0
printf '%s %s %s\n' "$(stat -L -c '%s %u' "$path")" "$(sha256sum <"$path" | cut -c 1-64)" "$path"
