#!/bin/sh
# Finds files and the packages that they come from. It only looks, and starts no file that it finds.
#
#   beside NAME FOLDER...     prints PACKAGE:PATH for each library of that name in the folders
#   anywhere NAME FOLDER...   the same, and then in the folders where the loader looks
#   program SHA256 NAME       prints PACKAGE:PATH if that path, or the command of that name, has this hash
#
# PACKAGE is the source package. It is empty if the file is from none, and `?` if it lies among the system's files and
# there is no dpkg to ask.
PATH=$PATH:/usr/sbin:/sbin

describe() {
  [ -f "$1" ] && real=$(readlink -f "$1") || return 0
  package=
  if command -v dpkg-query >/dev/null; then
    # The database may know a file by its path from before /lib became a link.
    binary=$(dpkg-query --search "$real" "${real#/usr}" 2>/dev/null | sed -n '/^diversion/!s/[:,].*//p' | head -n 1)
    # shellcheck disable=SC2016 # This is dpkg's own syntax.
    [ -z "$binary" ] || package=$(dpkg-query --show --showformat '${source:Package}\n' "$binary" | head -n 1)
  else
    case $real in /lib* | /usr/lib*) package='?' ;; esac
  fi
  printf '%s:%s\n' "$package" "$real"
}

mode=$1 name=$2
shift 2
if [ "$mode" = program ]; then
  path=$(command -v "$1") && [ "$(sha256sum <"$path")" = "$name  -" ] && describe "$path"
  exit 0
fi
{
  printf '%s\n' "$@"
  if [ "$mode" = anywhere ]; then
    printf '%s\n' "${LD_LIBRARY_PATH-}" | tr : '\n'
    ldconfig -p 2>/dev/null | sed -n 's,.* => \(.*\)/.*,\1,p'
    printf '%s\n' /lib/*-linux-* /usr/lib/*-linux-* /lib64 /usr/lib64 /lib /usr/lib /usr/local/lib
  fi
} | uniq | while IFS= read -r folder; do
  case $folder in /*) [ ! -f "$folder/$name" ] || readlink -f "$folder/$name" ;; esac
done | uniq | while IFS= read -r path; do describe "$path"; done
