# Bash completion for kernfit. Commands, options and GPUs come from the program itself.
# shellcheck shell=bash

_kernfit_commands() {
    "$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

_kernfit_options() {
    "$1" help "$2" | sed -nE 's/^ {2,6}(-([^ ]| [^ ])*).*/\1/p' | grep -oE -- '--[a-z-]+'
    echo --help
}

# Fails if the option has no fixed values.
_kernfit_values() {
    case $2 in
    -a | --arch) "$1" launch --list-gpus | grep -oE 'sm_[0-9]+' | uniq ;;
    --gpu) "$1" launch --list-gpus | sed -n 's/ *sm_.*//p' | tr ' A-Z' '\-a-z' ;;
    --place) echo shared table registers local ;;
    --sort) echo concern name arch file registers stack spills shared constant max-block occupancy ;;
    *) return 1 ;;
    esac
}

# Sets `command` to the one that the words so far name, and `is_foreign` if another program's words have begun.
_kernfit_read_words() {
    local word
    command=
    [[ ${COMP_WORDS[1]} == -* || $COMP_CWORD -eq 1 ]] || command=${COMP_WORDS[1]}
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == -- || ($word == *nvcc && (! $command || $command == "$word")) ]] && is_foreign=1
    done
}

_kernfit() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 command is_foreign='' words
    # Bash splits --arch=sm_90 into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    _kernfit_read_words
    if [[ $previous == -- && ($command == run || $command == tune) && $current != */* ]]; then
        words=$(compgen -c -- "$current")
    elif [[ $is_foreign ]]; then
        return
    elif words=$(_kernfit_values "$program" "$previous"); then
        :
    elif [[ $current == -* ]]; then
        words=$(_kernfit_options "$program" "${command:-nvcc}" 2>/dev/null)
        [[ $COMP_CWORD -eq 1 ]] && words+=" --version"
    elif [[ $COMP_CWORD -eq 1 || $command == help ]]; then
        words="$(_kernfit_commands "$program") help"
    elif [[ ! $command && $previous != --plan && $previous != --json-out ]]; then
        words=nvcc
    fi
    # compgen -W would expand whatever the name of a program holds.
    local word candidates
    read -r -d '' -a candidates <<<"$words"
    COMPREPLY=()
    for word in "${candidates[@]}"; do
        [[ $word == "$current"* ]] && COMPREPLY+=("$word")
    done
}

complete -o default -F _kernfit kernfit
