# shellcheck shell=bash
# Types recorded keys into a login shell on a terminal of its own, so that editors, pagers and Ctrl-C work as they did.

# The place is fixed, so that a later step of the task finds the same terminal.
terminal=/tmp/.reference-terminal-$UID

# type_keys SECONDS KEYS: the next keys came SECONDS later. It returns sooner if nothing is left to wait for.
type_keys() {
    open_terminal
    local before deadline
    # Typing nothing is how an agent waits for all that it has started.
    if [[ $2 ]]; then list_processes && before=$processes; else before=$idle_processes; fi
    send "$2"
    set_deadline "$1"
    until is_late || { is_settled && ! has_new_process "$before"; }; do sleep 0.02; done
}

# await_prompt SECONDS: the agent saw a prompt here, so wait for one even if this machine is slower.
await_prompt() {
    local deadline
    set_deadline "$1"
    until is_late || is_settled; do sleep 0.02; done
}

# run_in_terminal SECONDS COMMAND: for agents whose commands share one shell. A command that is still running is stopped first.
run_in_terminal() {
    PAGER=cat GIT_PAGER=cat open_terminal
    is_at_prompt || { send $'\003' && await_prompt 10.0; }
    printf '%s\n' "$2" | tee "$terminal/command"
    list_processes
    local before=$processes
    send ". $terminal/command"$'\n'
    await_prompt "$1"
    if has_new_process "$before"; then sleep 2; fi
}

# A terminal in which something still runs stays open, as the agent's did while the task was graded.
close_terminal() {
    if is_open; then
        is_at_prompt && ! grep -qsx "PPid:.$shell" /proc/[0-9]*/status || return 0
        kill -KILL "$shell"
        wait "${emulator-}" 2>/dev/null
    fi
    rm -rf "$terminal"
}

is_open() {
    read -r shell device 2>/dev/null <"$terminal/shell" && [[ -e /proc/$shell/cwd ]]
}

open_terminal() {
    if ! is_open; then
        rm -rf "$terminal" && mkdir "$terminal" && mkfifo "$terminal/keys" || exit
        local start="stty cols 160 rows 40; echo \$\$ \$(tty) >$terminal/shell; exec bash --login" program
        if command -v script >/dev/null; then
            program=(script -qfc "$start" /dev/null)
        elif command -v python3 >/dev/null; then
            program=(python3 -c 'import pty, sys; pty.spawn(["bash", "-c", sys.argv[1]])' "$start")
        else
            echo "this reference needs a terminal, and the image has neither script nor python3 to make one" >&2
            exit 127
        fi
        # Without job control, a background process and all its children would ignore Ctrl-C.
        set -m
        TERM=screen SHELL=$BASH "${program[@]}" <>"$terminal/keys" &
        emulator=$!
        set +m
        until is_open; do kill -0 "$emulator" && sleep 0.02 || exit; done
        await_prompt 60.0
        list_processes
        echo "$processes" >"$terminal/idle"
    fi
    idle_processes=$(<"$terminal/idle")
}

# Sends a little at a time, since a terminal whose buffers are full in both directions stops for good.
send() {
    local LC_ALL=C at deadline earlier
    for ((at = 0; at < ${#1}; at += 1024)); do
        earlier=''
        is_at_prompt && earlier=$activity
        printf '%s' "${1:at:1024}" 1<>"$terminal/keys"
        # Until the shell has woken up, it still looks as if it had finished.
        set_deadline 5.0
        while [[ $earlier ]] && is_at_prompt && [[ $activity == "$earlier" ]] && ! is_late; do sleep 0.005; done
        ((at + 1024 >= ${#1})) || sleep 0.02
    done
}

# Whether a bash has the terminal and is waiting for a key. Sets `activity`, which changes whenever that bash runs.
is_at_prompt() {
    local fields
    read -ra fields 2>/dev/null <"/proc/$shell/stat" || return
    local foreground=${fields[7]}
    activity=$(grep -sE '^(Name|State|.*ctxt_switches):' "/proc/$foreground/status")
    [[ $activity == Name:?bash?State:?S* && $(stty -a -F "$device" 2>/dev/null) == *-icanon* ]]
}

# Whether the shell has ended, or stays at its prompt.
is_settled() {
    is_open || return 0
    is_at_prompt || return
    local earlier=$activity
    sleep 0.02
    is_at_prompt && [[ $activity == "$earlier" ]]
}

list_processes() {
    local folders=(/proc/[0-9]*)
    processes=" ${folders[*]} "
}

has_new_process() {
    local process
    for process in /proc/[0-9]*; do
        # A process that has ended has no `cwd`, even if nobody has collected it.
        [[ $1 == *" $process "* || ! -e $process/cwd ]] || return 0
    done
    return 1
}

# Times are in hundredths of a second. SECONDS has one decimal.
read_clock() {
    read -r now _ </proc/uptime
    now=$((10#${now/./}))
}

set_deadline() {
    read_clock
    deadline=$((now + 10#${1/./} * 10))
}

is_late() {
    read_clock
    ((now >= deadline))
}
