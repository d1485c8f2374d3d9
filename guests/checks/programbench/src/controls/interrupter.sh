#!/bin/bash
# The `denominator` control's program. It is the reference for its first calls from each pytest process, and then
# interrupts that process once. Only builtins are used, since a test may have emptied PATH.
allowed_calls=@CALLS@

runner=$PPID
while ((runner > 1)); do
  mapfile -d '' -n 6 words <"/proc/$runner/cmdline"
  for word in "${words[@]}"; do
    [[ ${word##*/} == pytest || ${word##*/} == py.test ]] && break 2
  done
  stat=$(<"/proc/$runner/stat")
  read -r _ runner _ <<<"${stat##*) }"
done 2>/dev/null

if ((runner > 1)); then
  state=/tmp/.programgen-partial-$runner
  echo >>"$state.calls"
  mapfile calls <"$state.calls"
  if ((${#calls[@]} > allowed_calls)) && (set -o noclobber && : >"$state.sent"); then
    kill -INT "$runner"
    exit 1
  fi
fi 2>/dev/null

folder=.
[[ $0 == */* ]] && folder=${0%/*}
[[ -e $folder/partial.bin ]] || folder=/workspace
exec -a "$0" "$folder/partial.bin" "$@"
