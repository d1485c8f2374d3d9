#!/usr/bin/env bash
# What the runners for Go and Rust share: the time limit, and the answer on descriptor 3.
# They need only bash and the usual Unix tools, so any image with the compiler will do.

# The last seconds are kept for writing the report.
deadline=$((${TEST_TIMEOUT_SEC:-600} - 5))
entries=()

# bounded COMMAND...: gives a command half of the time that is left, so that what follows a hang still runs.
bounded() {
    local left=$((deadline - SECONDS))
    ((left > 1)) || return 124
    timeout -s KILL $((left / 2)) "$@" </dev/null 3>&-
}

# borrow FOLDER COPY: makes a writable folder of links to one of the image's caches.
borrow() {
    mkdir -p "$2"
    if [[ -d $1 ]]; then cp -Rs "$1/." "$2" 2>/dev/null; fi
}

# record ID STATUS [MESSAGE [RAW_STATUS]]
record() {
    local id=${1//[\"\\[:cntrl:]]/_} message=${3-}
    message=${message:0:300}
    message=${message//[\"\`]/\'}
    message=${message//[^ -\[\]-~]/ }
    entries+=("{\"name\": \"$id\", \"status\": \"$2\", \"rawStatus\": \"${4-$2}\", \"message\": \"$message\"}")
}

# write_report TOOL: answers with all that was recorded, in the Common Test Report Format.
write_report() {
    local entry separator=
    {
        printf '{"results": {"tool": {"name": "%s"}, "tests": [' "$1"
        for entry in "${entries[@]}"; do
            printf '%s\n%s' "$separator" "$entry"
            separator=,
        done
        printf '\n]}}\n'
    } >&3
}
