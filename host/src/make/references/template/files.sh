# shellcheck shell=bash
# Does what agents' tools for files do. It needs only bash, since a task's image may have nothing else.

# write_file FILE TEXT
write_file() {
    mkdir -p -- "$(dirname -- "$1")" && printf '%s' "$2" >"$1"
}

# replace_text FILE once|all OLD NEW: like the tools, `once` changes nothing if OLD occurs twice.
replace_text() {
    local LC_ALL=C text='' old=$3 new=$4
    IFS= read -rd '' text <"$1"
    if [[ $text != *"$old"* && $text == *$'\r\n'* ]]; then
        old=${old//$'\n'/$'\r\n'} new=${new//$'\n'/$'\r\n'}
    fi
    local rest=${text//"$old"/}
    local found=$(((${#text} - ${#rest}) / ${#old}))
    if ((found == 0)) || [[ $2 == once && $found -gt 1 ]]; then
        echo "$1 is unchanged: the text to replace occurs $found times" >&2
        return 1
    fi
    text=${text//"$old"/"$new"}
    printf '%s' "$text" >"$1"
}

# insert_text FILE AFTER_LINE TEXT
insert_text() {
    local lines
    mapfile -t lines <"$1" || return
    printf '%s\n' "${lines[@]:0:$2}" "${3%$'\n'}" "${lines[@]:$2}" >"$1"
}

# restore_file ARTIFACT FILE
restore_file() {
    mkdir -p -- "$(dirname -- "$2")" && cp -fp -- "$1" "$2"
}

# restore_folder ARTIFACT FOLDER
restore_folder() {
    local name
    mkdir -p -- "$2" || return
    # Copying the folder itself would give FOLDER its mode.
    for name in "$1"/* "$1"/.[!.]* "$1"/..?*; do
        [[ ! -e $name ]] || cp -Rfp -- "$name" "$2/"
    done
}

# remove_others ARTIFACT FOLDER: removes what the agent had removed.
remove_others() {
    local path
    [[ -d $2 ]] || return 0
    while IFS= read -rd '' path; do
        if [[ -d $2/$path && ! -L $2/$path ]]; then
            [[ -d $1/$path ]] || rm -rf -- "${2:?}/$path"
        else
            [[ -f $1/$path && ! -L $2/$path ]] || rm -f -- "$2/$path"
        fi
    done < <(cd -- "$2" && find . -depth -mindepth 1 -print0)
}

# restore_link TARGET LINK
restore_link() {
    ln -sfn -- "$1" "$2"
}
