# Bash completion for kernfit. Commands, options and their values come from the program itself.
# shellcheck shell=bash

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
    if [[ $previous == -- && $command =~ ^(jit|run|tune)$ && $current != */* ]]; then
        words=$(compgen -c -- "$current")
    elif [[ $is_foreign ]]; then
        return
    elif words=$("$program" help --words "${command:-nvcc}" "$previous" 2>/dev/null); then
        :
    elif [[ $current == -* ]]; then
        words=$("$program" help --words "${command:-nvcc}" 2>/dev/null)
        [[ $COMP_CWORD -eq 1 ]] && words+=" --version"
    elif [[ $COMP_CWORD -eq 1 || $command == help ]]; then
        words=$("$program" help --words)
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
