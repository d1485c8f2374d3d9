# shellcheck shell=bash
# Runs recorded commands, each in a new shell. One that fails stops nothing, since the agent went on too.

last_folder=$PWD
started=()

# run SECONDS FOLDER COMMAND: 0 seconds means no limit.
run() {
    printf '$ %s\n' "$3"
    # A file carries the command, since the length of an argument is limited.
    local file
    file=$(mktemp) && printf '%s\n' "$3" >"$file" || return
    (cd -- "$2" && exec timeout -k 5 "$1" bash "$file") </dev/null
    rm -f "$file"
}

# run_on SECONDS COMMAND: starts in the folder in which the last such command ended.
run_on() {
    local note ended_in
    note=$(mktemp) || return
    [[ -d $last_folder ]] || last_folder=$PWD
    run "$1" "$last_folder" "trap 'pwd >$note' EXIT"$'\n'"$2"
    ended_in=$(<"$note")
    last_folder=${ended_in:-$last_folder}
    rm -f "$note"
}

# start NUMBER FOLDER COMMAND: leaves the command running. An empty FOLDER is the one that `run_on` would use.
start() {
    printf '$ %s &\n' "$3"
    # Job control gives the command a process group, and lets it be interrupted.
    set -m
    (cd -- "${2:-$last_folder}" && exec bash -c "$3") </dev/null &
    started[$1]=$!
    set +m
}

# await NUMBER SECONDS
await() {
    local tenths
    for ((tenths = 0; tenths < $2 * 10; tenths++)); do
        kill -0 "${started[$1]-}" 2>/dev/null || return 0
        sleep 0.1
    done
}

# interrupt NUMBER
interrupt() {
    kill -INT -- "-${started[$1]-}"
    await "$1" 5
}
