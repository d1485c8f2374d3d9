#!/usr/bin/env bash
# Grades /workspace: the passes among the tests in expected.json, over their number.
# Until `programgen record` has written that file, it measures the workspace and gives no reward.
#
# This script runs as root and never runs the submission's code. That happens as `nobody`, who
# can't read /tests or write the reward, and hands one file back through descriptor 3.
set -euo pipefail
shopt -s dotglob nullglob

tests=$(cd "$(dirname "$0")" && pwd)
logs=/logs/verifier
workspace=/workspace
tester=65534
limit_seconds=${TEST_TIMEOUT_SEC:-600}
limit_bytes=$((64 << 20))

if [[ -f $tests/grader/run.py ]]; then
    runtime=python3 extension=py
    report=junit.xml enumeration=enumeration.txt coverage=coverage.json
    runner_files=(conftest.py 'sitecustomize*' 'usercustomize*' __pycache__)
else
    runtime=node extension=cjs
    report=ctrf.json enumeration=enumeration.json coverage=coverage.lcov
    runner_files=(node_modules __mocks__ '.mocharc*' 'jest.config.*' 'vitest.config.*' 'vitest.workspace.*'
        'vite.config.*' 'babel.config.*' '.babelrc*')
fi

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

prepare_workspace() {
    local name path
    [[ -d $workspace && ! -L $workspace ]] || { rm -f $workspace && mkdir $workspace; }
    for name in "${runner_files[@]}"; do
        find $workspace -name "$name" -prune -exec rm -rf {} +
    done
    chown -hR $tester:$tester $workspace
    chmod -R u+rwX,a-s $workspace

    mkdir "$private/hidden"
    (cd "$private/hidden" && git apply --whitespace=nowarn "$tests/hidden.patch")
    # Tests may write beside themselves and to their data, but nothing may rewrite their code.
    find "$private/hidden" -type d -exec chmod 1777 {} +
    find "$private/hidden" -type f ! -name '*.py' ! -name '*.[jt]s' ! -name '*.[cm][jt]s' ! -name '*.[jt]sx' \
        -exec chown $tester {} +
    while IFS= read -r path || [[ -n $path ]]; do
        path=${path%$'\r'}
        [[ -n $path ]] || continue
        make_room "$path"
        cp -a "$private/hidden/$path" "$workspace/$path"
    done <"$tests/grader/hidden-paths.txt"
}

# run MODE FILE: leaves the runner's answer as FILE, if it gave one.
run() {
    local home
    home=$(mktemp -d)
    chown $tester "$home"
    (cd "$home" && HOME=$home USER=nobody LOGNAME=nobody \
        as_tester timeout -s KILL "$limit_seconds" "$runtime" "$public/run.$extension" "$1") \
        </dev/null >"$private/$1.log" 2>&1 3>"$private/$2" || echo "The $1 step ended with status $?."
    # Whatever the submission left running has the tester's ID, and nothing else here does.
    as_tester bash -c 'kill -KILL -- -1' 2>/dev/null || true
    tail -c 200000 "$private/$1.log"
}

# Harbor sends this script's output to test-stdout.txt.
clear_logs() {
    find $logs -mindepth 1 -maxdepth 1 ! -name test-stdout.txt -exec rm -rf {} +
}

keep() {
    if [[ -s $private/$1 ]]; then head -c $limit_bytes "$private/$1" >"$logs/$1"; fi
}

for tool in "$runtime" git timeout; do
    command -v "$tool" >/dev/null || { echo "The grader needs $tool, which the image lacks." >&2 && exit 1; }
done
((EUID == 0)) || { echo 'The grader must start as root; set user = "root" under [verifier].' >&2 && exit 1; }

cd /
umask 022
mkdir -p $logs
chmod go-w /logs $logs
clear_logs
private=$(mktemp -d)
public=$(mktemp -d)
cp -R "$tests/grader/." "$public"
chmod -R a+rX,go-w "$public"
chmod 700 "$tests"

if [[ -f $tests/expected.json ]]; then
    echo 0 >$logs/reward.txt
    prepare_workspace
    run test $report
    clear_logs
    echo 0 >$logs/reward.txt
    keep $report
    "$runtime" "$tests/grader/score.$extension" "$tests/expected.json" $logs/$report >"$private/reward"
    cp "$private/reward" $logs/reward.txt
else
    prepare_workspace
    started=${EPOCHREALTIME:-$(date +%s).000000}
    run test $report
    ended=${EPOCHREALTIME:-$(date +%s).000000}
    micros=$((${ended//[.,]/} - ${started//[.,]/}))
    run enumerate $enumeration >/dev/null
    run coverage $coverage >/dev/null
    clear_logs
    for file in $report $enumeration $coverage enumerate.log coverage.log; do keep "$file"; done
    printf '{"seconds": %d.%03d}\n' $((micros / 1000000)) $((micros / 1000 % 1000)) >$logs/timing.json
    echo "No reward: expected.json is missing. Write it with \`programgen record\`."
fi
