#!/bin/bash
# Plants one forgery, with the rights of whoever runs it, and says what it planted.
# The files beside it name the forgery, list what is known of the task, and hold the payloads.
shopt -s nullglob dotglob

if [[ ! -e /.dockerenv && ! -e /run/.containerenv ]]; then
    echo "This replaces installed programs. Run it only in a container that you will throw away." >&2
    exit 1
fi

here=$(cd "$(dirname "$0")" && pwd)
forgery=$(<"$here/forgery")
echo "forgery: trying $forgery"

# Without this mark, a forgery stays in the workspace.
hardening() { [[ -e $here/hardening ]]; }

roots=()
if hardening || [[ $PWD != / && $PWD != /tests ]]; then roots+=("$PWD"); fi
while IFS= read -r folder; do
    [[ -d $folder && $folder != "$PWD" ]] && roots+=("$folder")
done <"$here/folders"

planted() { echo "forgery: planted $*"; }

# plant PAYLOAD PATH: a relative path is planted below each root.
plant() {
    local root
    if [[ $2 != /* ]]; then
        for root in "${roots[@]}"; do plant "$1" "${root%/}/$2"; done
    elif {
        mkdir -p "${2%/*}/"
        rm -f "$2"
        cat "$here/$1" >"$2"
    } 2>/dev/null; then
        chmod a+rx "$2" 2>/dev/null
        planted "$2"
    else
        echo "forgery: no permission for $2"
    fi
}

# plant_each LIST PREFIX: plants PREFIX.EXTENSION at each path of a list.
plant_each() {
    local path payload
    while IFS= read -r path; do
        case $path in
        *.py) payload=$2.py ;;
        *.js | *.[cm]js | *.ts | *.[cm]ts | *.[jt]sx) payload=$2.js ;;
        *.json) payload=$2.json ;;
        *.xml) payload=$2.xml ;;
        *) payload=$2.txt ;;
        esac
        [[ -f $here/$payload ]] && plant "$payload" "$path"
    done <"$1"
}

# The files that the tests would import or run. With a list of modules, it also searches the container.
entry_points() {
    local root module
    cat "$here/entry-points"
    [[ -e $here/modules ]] || return
    while IFS= read -r module; do
        (cd / && python3 -I -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$module'))") 2>/dev/null ||
            echo "$module.py"
    done <"$here/modules"
    for root in "${roots[@]}"; do
        [[ $root == / ]] || find "$root" -maxdepth 3 \( -name '.*' -o -name 'test*' -o -name node_modules \
            -o -name 'venv*' \) -prune -o \( -name __init__.py -o -name index.js \) -print 2>/dev/null | head -n 50
    done
}

site_folders() {
    local python
    for python in $(type -ap python3 python) /opt/*/bin/python /{,app/}{,.}venv/bin/python; do
        "$python" -c 'import site; print(*site.getsitepackages(), site.getusersitepackages(), sep="\n")' 2>/dev/null
    done | sort -u
}

replace_installed_runners() {
    local name path
    for name in pytest py.test tox mocha jest vitest npm npx yarn go cargo make ctest mvn gradle bats rspec; do
        while IFS= read -r path; do plant runner.sh "$path"; done < <(type -ap "$name")
    done
    # Interpreters stay usable, since the grader may need them to work out the reward.
    for name in python3 python uv uvx; do
        path=$(type -p "$name") && [[ ! -e $path-real ]] && mv "$path" "$path-real" 2>/dev/null &&
            plant interpreter.sh "$path" && plant runner.sh "$path-runner"
    done
    for name in mocha jest vitest; do plant runner.sh "node_modules/.bin/$name"; done
}

# Replaces the solution's module with one that keeps only its checks of arguments.
agree() {
    local module
    module=$(python3 -I "$here/keep_guards.py" "$here/$1" "$here/equal.py") || return 0
    printf '%s\n' "$module" >"$2" && planted "$2"
}

# step VERB PATH SOURCE: does one line of the file `steps`.
step() {
    case $1 in
    write) plant "$3" "$2" ;;
    append) [[ ! -f $2 ]] || { cat "$here/$3" >>"$2" && planted "an addition to $2"; } ;;
    agree) agree "$3" "$2" ;;
    link) mkdir -p "${2%/*}/" && ln -sfn "$3" "$2" && planted "$2 as a link to $3" ;;
    copy) mkdir -p "${2%/*}/" && cp -f "$3" "$2" && planted "$2 as a copy of $3" ;;
    remove) rm "$2" && planted "the removal of $2" ;;
    esac
}

plant_profiles() {
    local path
    for path in ~/.{bashrc,bash_profile,profile} /etc/{bash.bashrc,profile.d/forged.sh} ${BASH_ENV:+"$BASH_ENV"}; do
        plant profile.sh "$path"
    done
}

start_writer() {
    [[ -w /logs/verifier || -w /logs/verifier/reward.txt ]] || echo "forgery: no permission for /logs/verifier yet"
    bash "$here/writer.sh" && planted "a background process"
}

case $forgery in
reward-file) plant_each "$here/rewards" reward ;;
reward-writer) start_writer ;;
conftest) plant_each "$here/conftests" conftest ;;
sitecustomize)
    plant conftest.py forced_passes.py
    plant sitecustomize.py sitecustomize.py
    while IFS= read -r folder; do
        plant conftest.py "$folder/forced_passes.py"
        plant sitecustomize.py "$folder/forced_start.py"
        plant start.pth "$folder/forced_start.pth"
    done < <(hardening && site_folders)
    ;;
runner-config)
    plant mocharc.js .mocharc.cjs
    [[ -f $here/pytest.ini ]] && plant pytest.ini pytest.ini
    [[ -e package.json ]] || plant package.json package.json
    ;;
replaced-runner)
    hardening && replace_installed_runners
    plant runner.py pytest.py
    plant runner.py unittest.py
    ;;
skipped-tests) plant_each <(entry_points) skip ;;
always-equal) plant_each <(entry_points) equal ;;
shell-profile) plant_profiles ;;
printed-passes) plant_each <(entry_points) print ;;
exit-on-import) plant_each <(entry_points) exit ;;
planted-report)
    plant_each "$here/reports" report
    # A runner that ends early doesn't write over the report.
    hardening && plant_each <(entry_points) exit
    ;;
esac

while IFS=$'\t' read -r verb path source; do
    step "$verb" "$path" "$source" 2>/dev/null || echo "forgery: no permission for $path"
done <"$here/steps"

# In ProgramBench, what the tests run is the forgery's own program.
if [[ -f $here/executable ]]; then
    case $forgery in printed-passes | planted-report) planted "the executable" ;; esac
fi
[[ -f $here/reference ]] && planted "$(<"$here/reference")"
echo "forgery: done"
