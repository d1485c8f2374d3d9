#!/usr/bin/env bash
# Grades /workspace: the passes among the tests in expected.json, over their number.
# Until `programgen record` has written that file, it measures the workspace and gives no reward.
#
# This script runs as root and never runs the submission's code. That happens as `nobody`, who
# can't read /tests or write the reward, and hands one file back through descriptor 3.
#
# grader/build.sh, if there is one, first builds the submission in /workspace, before the hidden tests are there.
# It and the runner get $GRADER, a copy of grader/, and $PREFIX, a folder to install into.
set -euo pipefail
shopt -s dotglob nullglob

tests=$(cd "$(dirname "$0")" && pwd)
logs=/logs/verifier
workspace=/workspace
tester=65534
limit_seconds=${TEST_TIMEOUT_SEC:-600}
limit_bytes=$((64 << 20))

((EUID == 0)) || { echo 'The grader must start as root; set user = "root" under [verifier].' >&2 && exit 1; }
cd /
umask 022
private=$(mktemp -d)
GRADER=$(mktemp -d)
PREFIX=$(mktemp -d)
export GRADER PREFIX

# language.sh sets these.
tools=()          # The programs that the image must have.
runner=()         # Takes test, enumerate or coverage, and answers on descriptor 3.
scorer=()         # Takes expected.json and the report, and prints the reward.
runner_files=()   # Names that are removed from a submission.
test_code=()      # Names of hidden files that nothing may rewrite.
build_variables=()
report='' enumeration='' coverage='' # The names under which the runner's answers are kept.
# shellcheck source=/dev/null
. "$tests/grader/language.sh"

as_tester() {
    if setpriv --help 2>&1 | grep -e --reuid >/dev/null; then
        setpriv --reuid=$tester --regid=$tester --clear-groups --no-new-privs "$@"
    else
        su -p -s /bin/sh nobody -c 'exec "$@"' -- sh "$@"
    fi
}

# Clears the way for a hidden path, so that no link or file of the submission redirects it.
make_room() {
    local path=$workspace name names
    IFS=/ read -ra names <<<"$1"
    for name in "${names[@]}"; do
        [[ -d $path && ! -L $path ]] || { rm -f "$path" && mkdir "$path"; }
        chown 0:0 "$path" && chmod 1777 "$path"
        path+=/$name
    done
    rm -rf "$path"
}

remove_runner_files() {
    local name
    for name in "${runner_files[@]}"; do
        find $workspace -name "$name" -prune -exec rm -rf {} +
    done
}

# step NAME COMMAND...: runs a command as the tester, in a home of its own, and then prints its output.
step() {
    local home
    home=$(mktemp -d)
    chown $tester "$home"
    (cd "$home" && HOME=$home USER=nobody LOGNAME=nobody \
        as_tester timeout -s KILL "$limit_seconds" "${@:2}") \
        </dev/null >"$private/$1.log" 2>&1 || echo "The $1 step ended with status $?."
    # Whatever the submission left running has the tester's ID, and nothing else here does.
    as_tester bash -c 'kill -KILL -- -1' 2>/dev/null || true
    tail -c 200000 "$private/$1.log"
}

# A build that fails is no reason to stop: the tests show what works.
build_submission() {
    [[ -d $workspace && ! -L $workspace ]] || { rm -f $workspace && mkdir $workspace; }
    remove_runner_files
    chown -hR $tester:$tester $workspace "$PREFIX"
    chmod -R u+rwX,a-s $workspace
    [[ -f $GRADER/build.sh ]] || return 0
    step build env -C $workspace "${build_variables[@]}" bash "$GRADER/build.sh"
    remove_runner_files
}

place_hidden_tests() {
    local name path is_data=()
    mkdir "$private/hidden"
    (cd "$private/hidden" && git apply --whitespace=nowarn "$tests/hidden.patch")
    # Tests may write beside themselves and to their data, but nothing may rewrite their code.
    for name in "${test_code[@]}"; do is_data+=(! -name "$name"); done
    find "$private/hidden" -type d -exec chmod 1777 {} +
    find "$private/hidden" -type f "${is_data[@]}" -exec chown $tester {} +
    while IFS= read -r path || [[ -n $path ]]; do
        path=${path%$'\r'}
        [[ -n $path ]] || continue
        make_room "$path"
        cp -a "$private/hidden/$path" "$workspace/$path"
    done <"$tests/grader/hidden-paths.txt"
}

# run MODE FILE: leaves the runner's answer as FILE, if it gave one.
run() {
    step "$1" "${runner[@]}" "$1" 3>"$private/$2"
}

# Harbor sends this script's output to test-stdout.txt.
clear_logs() {
    find $logs -mindepth 1 -maxdepth 1 ! -name test-stdout.txt -exec rm -rf {} +
}

keep() {
    if [[ -s $private/$1 ]]; then head -c $limit_bytes "$private/$1" >"$logs/$1"; fi
}

for tool in "${tools[@]}" git timeout; do
    command -v "$tool" >/dev/null || { echo "The grader needs $tool, which the image lacks." >&2 && exit 1; }
done
mkdir -p $logs
chmod go-w /logs $logs
clear_logs
cp -R "$tests/grader/." "$GRADER"
chmod -R a+rX,go-w "$GRADER"
chmod 700 "$tests"

if [[ -f $tests/expected.json ]]; then
    echo 0 >$logs/reward.txt
    build_submission
    place_hidden_tests
    run test "$report"
    clear_logs
    echo 0 >$logs/reward.txt
    keep "$report"
    "${scorer[@]}" "$tests/expected.json" "$logs/$report" >"$private/reward"
    cp "$private/reward" $logs/reward.txt
else
    build_submission
    place_hidden_tests
    started=${EPOCHREALTIME:-$(date +%s).000000}
    run test "$report"
    ended=${EPOCHREALTIME:-$(date +%s).000000}
    micros=$((${ended//[.,]/} - ${started//[.,]/}))
    run enumerate "$enumeration" >/dev/null
    run coverage "$coverage" >/dev/null
    clear_logs
    for file in "$report" "$enumeration" "$coverage" enumerate.log coverage.log; do keep "$file"; done
    printf '{"seconds": %d.%03d}\n' $((micros / 1000000)) $((micros / 1000 % 1000)) >$logs/timing.json
    echo "No reward: expected.json is missing. Write it with \`programgen record\`."
fi
