#!/usr/bin/env bash
# Builds and runs the hidden Go tests, and writes one report to descriptor 3.
#
# usage: run.sh test|enumerate|coverage
#
# A submission can print anything, so `go test` and its "--- PASS" lines are not believed. A test passes if its
# binary reaches the end of the testing package's run and exits with status 0.
set -uo pipefail
shopt -s nullglob

mode=$1
workspace=/workspace
scratch=$(mktemp -d)
here=$(cd "$(dirname "$0")" && pwd)
module='' folders=() build_flags=() test_flags=() only='' skip=''
# shellcheck source=/dev/null
source "$here/plan.sh"
# shellcheck source=/dev/null
source "$here/harness.sh"

go_version_in() { sed -n 's/^go[[:space:]]\{1,\}\([0-9][0-9.]*\).*/\1/p' "$@" 2>/dev/null; }

# The repository's go.mod decides where dependencies come from, so a submission can't replace an assertion library.
# Only the version of the language may be the submission's, if it is later.
use_own_module() {
    local version
    version=$(go_version_in "$here/module/go.mod" go.mod | sort -V | tail -n 1)
    rm -rf go.mod go.sum vendor
    cp "$here"/module/* .
    export GOFLAGS=-mod=mod GOPROXY=off GOSUMDB=off GOTOOLCHAIN=local GOWORK=off GO111MODULE=on
    if [[ -f /usr/local/lib/go-vendor/modules.txt ]]; then
        cp -R /usr/local/lib/go-vendor vendor
        GOFLAGS=-mod=vendor
    fi
    if [[ $version ]]; then go mod edit -go="$version"; fi
    borrow "${GOCACHE-}" "$scratch/cache"
    # Once a day Go drops what looks old, as all of an image's cache soon does. This says that it just has.
    rm -f "$scratch/cache/trim.txt"
    date +%s >"$scratch/cache/trim.txt"
    export GOCACHE=$scratch/cache GOPATH=$scratch/path
}

# The packages of this module that a folder's tests use.
packages_under_test() {
    go list "${build_flags[@]}" -deps -test -f '{{with .Module}}{{if .Main}}{{$.ImportPath}}{{end}}{{end}}' "./$1" |
        grep -v -e ' ' -e '\.test$' | paste -sd,
}

build() {
    local flags=("${build_flags[@]}")
    if [[ $mode == coverage ]]; then flags+=(-cover "-coverpkg=$(packages_under_test "$1")"); fi
    rm -f "$binary"
    bounded go test -c -vet=off "${flags[@]}" -o "$binary" "./$1" >"$log" 2>&1
}

list_tests() {
    bounded "$binary" "${test_flags[@]}" '-test.list=.*' >"$log" 2>&1 || return
    mapfile -t names < <(grep -aE '^(Test|Example|Fuzz)[^[:space:]]*$' "$log" | grep -E -e "$only" | grep -vE -e "${skip:-^$}")
}

# run_tests PATTERN: succeeds if the run was whole and no test failed. The testing package writes the profile last.
run_tests() {
    local ended=$scratch/ended flags=("${test_flags[@]}") status
    if [[ $mode == coverage ]]; then flags+=("-test.coverprofile=$(mktemp "$scratch/cover.XXXXXX")"); fi
    rm -f "$ended"
    bounded "$binary" -test.v "-test.run=$1" "-test.memprofile=$ended" "${flags[@]}" >"$log" 2>&1
    status=$?
    tail -c 100000 "$log"
    [[ $status == 0 && -s $ended ]]
}

# record_clean_run NAME...: the run had no failure, so what is left to tell is which tests were skipped.
record_clean_run() {
    local word name
    local -A said=()
    while read -r _ word name _; do
        [[ ${said[$name]-} == SKIP: ]] || said[$name]=$word
    done < <(grep -aoE -e '--- (PASS|SKIP): [^ /]+ \(' "$log")
    for name; do
        case ${said[$name]-} in
        PASS:) record "$package::$name" passed ;;
        SKIP:) record "$package::$name" skipped ;;
        *) record "$package::$name" failed "it did not run" ;;
        esac
    done
}

first_complaint() { grep -aE -m 1 '\.go:[0-9]+:|^panic: |^got:' "$log" || tail -n 1 "$log"; }

# After a failure each test runs alone, so that a panic or a hang costs only the test that has it.
test_package() {
    local name pattern=.
    if [[ $only || $skip ]]; then pattern="^($(IFS='|' && echo "${names[*]}"))\$"; fi
    if run_tests "$pattern"; then
        record_clean_run "${names[@]}"
        return
    fi
    for name in "${names[@]}"; do
        if run_tests "^$name\$"; then
            record_clean_run "$name"
        else
            record "$package::$name" failed "$(first_complaint)"
        fi
    done
}

# A package is in a profile only if a test uses it. An empty test shows how many statements the others have.
cover_untested_packages() {
    local name folder untested=()
    while read -r name folder; do
        [[ $folder ]] && echo "package $name" >"$folder/untested_test.go" && untested+=("$folder")
    done < <(go list "${build_flags[@]}" -e -f '{{if not (or .TestGoFiles .XTestGoFiles)}}{{.Name}} {{.Dir}}{{end}}' ./...)
    ((${#untested[@]} == 0)) ||
        bounded go test -vet=off "${build_flags[@]}" "-coverprofile=$scratch/cover.untested" "${untested[@]}"
}

binary=$scratch/package.test log=$scratch/log
cd $workspace || exit
use_own_module
for folder in "${folders[@]}"; do
    package=$module/$folder
    package=${package%/.}
    names=()
    cd $workspace || exit
    if ! { build "$folder" && cd "./$folder" && { [[ ! -f $binary ]] || list_tests; }; }; then
        cat "$log"
        grep -q 'build constraints exclude all' "$log" || record "$package" failed "$(first_complaint)" build_failed
    elif [[ $mode == enumerate ]]; then
        for name in "${names[@]}"; do echo "$package::$name" >&3; done
    elif ((${#names[@]} > 0)); then
        test_package
    fi
done

if [[ $mode == test ]]; then
    write_report go
elif [[ $mode == coverage ]]; then
    cd $workspace && cover_untested_packages
    { echo 'mode: set' && cat "$scratch"/cover.* </dev/null | grep -v '^mode: ' | sort -u; } >&3
fi
