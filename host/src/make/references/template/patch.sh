# shellcheck shell=bash
# Codex's `apply_patch`. It is exported, since Codex also offers it as a command.

# apply_patch [PATCH]: changes no file unless the whole patch applies.
apply_patch() {
    local patch=${1-$(cat)} line file='' target='' cursor=0 at_end='' at
    local lines=() old=() new=() targets=() texts=() removed=()
    while IFS= read -r line; do
        case $line in
        '*** Add File: '* | '*** Update File: '* | '*** Delete File: '* | '*** End Patch')
            patch_hunk || return
            if [[ $target ]]; then
                targets+=("$target")
                texts+=("$( ((${#lines[@]})) && printf '%s\n' "${lines[@]}"; echo .)")
            fi
            file=${line#*: } target=${line#*: } cursor=0 lines=()
            case $line in
            '*** Update'*) mapfile -t lines <"$file" || return ;;
            '*** Delete'*) removed+=("$file") target='' ;;
            '*** End'*) break ;;
            esac
            ;;
        '*** Move to: '*) removed+=("$file") target=${line#*: } ;;
        '*** End of File') at_end=yes ;;
        '*** '*) ;;
        '@@'*)
            patch_hunk || return
            [[ $line == '@@ '?* ]] || continue
            old=("${line:3}")
            patch_find || return
            cursor=$((at + 1)) old=()
            ;;
        +*) new+=("${line:1}") ;;
        -*) old+=("${line:1}") ;;
        *) [[ ! $file ]] || old+=("${line:1}") new+=("${line:1}") ;;
        esac
    done <<<"$patch"
    rm -f -- "${removed[@]}"
    for at in "${!targets[@]}"; do
        mkdir -p -- "$(dirname -- "${targets[at]}")" && printf '%s' "${texts[at]%.}" >"${targets[at]}" || return
    done
}

# Replaces the lines `old` with `new`. A hunk that only adds lines adds them at the end.
patch_hunk() {
    if ((${#old[@]})); then
        if ! patch_find 2>/dev/null; then
            # A hunk often ends in an empty line that stands for the end of the file.
            if [[ ! ${old[-1]} && ${#old[@]} -gt 1 ]]; then
                unset 'old[-1]'
                ((${#new[@]} == 0)) || [[ ${new[-1]} ]] || unset 'new[-1]'
            fi
            patch_find || return
        fi
        lines=("${lines[@]:0:at}" "${new[@]}" "${lines[@]:at+${#old[@]}}")
        cursor=$((at + ${#new[@]}))
    else
        lines+=("${new[@]}")
    fi
    old=() new=() at_end=''
}

# Sets `at` to the first place after `cursor` that has the lines `old`: exactly, or else but for the space around them.
patch_find() {
    local is_loose offset found wanted last=$((${#lines[@]} - ${#old[@]}))
    for is_loose in '' yes; do
        at=$cursor
        [[ ! $at_end ]] || at=$((last > cursor ? last : cursor))
        for (( ; at <= last; at++)); do
            for offset in "${!old[@]}"; do
                found=${lines[at + offset]} wanted=${old[offset]}
                if [[ $is_loose ]]; then
                    IFS=$' \t\r' read -r found <<<"$found"
                    IFS=$' \t\r' read -r wanted <<<"$wanted"
                fi
                [[ $found == "$wanted" ]] || continue 2
            done
            return 0
        done
    done
    echo "apply_patch: $file lacks the lines from: ${old[0]}" >&2
    return 1
}

export -f apply_patch patch_hunk patch_find
