#!/usr/bin/env bash
# Builds and runs the hidden Rust tests, and writes one report to descriptor 3.
#
# usage: run.sh test|enumerate|coverage
#
# The tests are a package of their own, outside the workspace, which depends on the submission. So Cargo reads none of
# the submission's test targets, patches, profiles or configuration. Outcomes come from the harness's log file, and
# not from the console, where a submission can print.
set -uo pipefail
shopt -s nullglob

mode=$1
workspace=/workspace
scratch=$(mktemp -d)
here=$(cd "$(dirname "$0")" && pwd)
package='' version='' targets=() sources=() programs=() test_flags=()
# shellcheck source=/dev/null
source "$here/plan.sh"
# shellcheck source=/dev/null
source "$here/harness.sh"

prepare_cargo() {
    local name
    borrow "${CARGO_HOME-}" "$scratch/cargo"
    rm -f "$scratch"/cargo/.{package-cache*,global-cache}
    export CARGO_HOME=$scratch/cargo CARGO_TARGET_DIR=$scratch/target CARGO_NET_OFFLINE=true CARGO_INCREMENTAL=0
    export CARGO_TERM_COLOR=never CARGO_PROFILE_DEV_DEBUG=0 CARGO_PROFILE_TEST_DEBUG=0
    export RUSTFLAGS="${RUSTFLAGS-} --cap-lints=allow"
    if [[ $mode == coverage ]]; then
        # With one unit, the linker can't leave out a module that no test uses.
        RUSTFLAGS+=" -Cinstrument-coverage -Ccodegen-units=1"
        export LLVM_PROFILE_FILE=$scratch/profiles/%m.profraw
    fi

    # The tests see the variables that they would see as a part of the package.
    variables=("CARGO_MANIFEST_DIR=$workspace" "CARGO_PKG_NAME=$package" "CARGO_PKG_VERSION=$version" "CARGO=$(command -v cargo)")
    for name in "${programs[@]}"; do variables+=("CARGO_BIN_EXE_$name=$CARGO_TARGET_DIR/debug/$name"); done
    export RUSTC_WORKSPACE_WRAPPER=$scratch/wrapper
    printf '#!/usr/bin/env bash\nexec env %s "$@"\n' "${variables[*]@Q}" >"$RUSTC_WORKSPACE_WRAPPER"
    chmod +x "$RUSTC_WORKSPACE_WRAPPER"
    cp -R "$here/package" "$scratch/package"
}

# build ARGUMENT...: adds what Cargo made to the list of artifacts.
build() {
    local status
    bounded cargo "$@" --message-format=json-render-diagnostics >>"$scratch/artifacts" 2>"$log"
    status=$?
    cat "$log"
    return $status
}

first_error() { grep -a -m 1 -A 1 '^error' "$log" | paste -sd ' ' | tr -s ' '; }

# One test file that doesn't compile must not take the others with it.
build_tests() {
    local target
    build test --no-run --tests && return
    errors[all]=$(first_error)
    grep -q 'could not compile .hidden-tests.' "$log" || return
    for target in "${targets[@]}"; do
        build test --no-run --test "$target" || errors[test:$target]=$(first_error)
    done
}

binary_of() {
    grep -aF "\"src_path\":\"$workspace/$1\"" "$scratch/artifacts" | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p' | tail -n 1
}

run_binary() { bounded env -u RUSTC_WORKSPACE_WRAPPER "${variables[@]}" "$binary" "${test_flags[@]}" "$@" >"$log" 2>&1; }

list_tests() {
    run_binary --list || return
    mapfile -t names < <(sed -n 's/: test$//p' "$log")
}

# run_tests ARGUMENT...: notes the outcome of each test that ended.
run_tests() {
    local line name outcomes=$scratch/outcomes
    : >"$outcomes"
    run_binary --logfile "$outcomes" "$@"
    tail -c 100000 "$log"
    while IFS= read -r line; do
        name=${line##* }
        case $line in
        "ok $name") outcome[$name]=passed ;;
        ignored[:\ ]?*) outcome[$name]=skipped ;;
        failed[:\ ]?*)
            outcome[$name]=failed
            reason[$name]=$(grep -aF -m 1 -A 3 -e "---- $name stdout ----" "$log" | tail -n +2 | paste -sd ' ')
            ;;
        esac
    done < <(grep -av ' $' "$outcomes")
}

# A crash or a hang ends a binary early. The tests that it left out then run alone.
test_target() {
    local name
    local -A outcome=() reason=()
    run_tests
    for name in "${names[@]}"; do
        [[ ${outcome[$name]-} ]] || run_tests --exact "$name"
        record "$source::$name" "${outcome[$name]-failed}" "${reason[$name]-}"
    done
}

# LLVM's tools must be as new as the compiler's LLVM. rustup and Debian both put such tools beside the libraries.
llvm_tool() {
    local major
    major=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
    command -v "$(rustc --print target-libdir)/../bin/$1" || command -v "$1-$major" || command -v "$1" ||
        { echo "Coverage needs $1: run \`rustup component add llvm-tools\`, or install llvm-$major." >&2 && return 1; }
}

write_coverage() {
    local profdata cov file objects=()
    profdata=$(llvm_tool llvm-profdata) && cov=$(llvm_tool llvm-cov) || return
    while IFS= read -r file; do objects+=(-object "$file"); done < <(
        sed -n 's/.*"executable":"\([^"]*\)".*/\1/p' "$scratch/artifacts" | sort -u
        find "$CARGO_TARGET_DIR/debug/deps" -name '*.so'
    )
    "$profdata" merge -sparse -failure-mode=all "$scratch"/profiles/*.profraw -o "$scratch/merged" &&
        "$cov" export -format=lcov -skip-functions "-instr-profile=$scratch/merged" "${objects[@]:1}" |
        awk -v own="SF:$workspace/" '/^SF:/ { keep = index($0, own) == 1 } keep' >&3
}

log=$scratch/log
declare -A errors=()
prepare_cargo
cd "$scratch/package" || exit
build_tests
if [[ $mode != enumerate && ${#programs[@]} -gt 0 ]]; then build build --package "$package" --bins; fi

cd $workspace || exit
for index in "${!targets[@]}"; do
    source=${sources[index]}
    binary=$(binary_of "$source")
    if [[ -z $binary ]]; then
        record "$source" failed "${errors[test:${targets[index]}]-${errors[all]-}}" build_failed
    elif ! list_tests; then
        cat "$log"
        record "$source" failed "its tests can't be listed: $(tail -n 1 "$log")" build_failed
    elif [[ $mode == enumerate ]]; then
        for name in "${names[@]}"; do echo "$source::$name" >&3; done
    else
        test_target
    fi
done

case $mode in
test) write_report cargo ;;
coverage) write_coverage ;;
esac
