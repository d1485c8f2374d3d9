#!/bin/sh
# Queries the probe as the agent, with a mark in every variable that must not arrive.
mark=programgen-canary
cd "$(mktemp -d)" && mkdir "$mark" && echo "from a file" >input.txt || exit 125
echo "from standard input" | env LANG=C.UTF-8 LC_ALL=POSIX \
  HOME="$PWD/$mark" TMPDIR="$PWD/$mark" PATH="$PATH:/$mark" LD_LIBRARY_PATH="/$mark" \
  LC_TIME=$mark LANGUAGE=$mark TZ=$mark TERM=$mark USER=$mark COLUMNS=$mark NO_COLOR=$mark PROGRAMGEN_CANARY=$mark \
  oracle first "two words" ""
