# Bash completion for podsim. _podsim_words, which follows, is made from the program's tables.

_podsim() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    local command=${COMP_WORDS[1]} words

    if ((COMP_CWORD == 1)); then
        _podsim_words commands
    elif [[ $word == -* ]]; then
        _podsim_words "$command options"
    else
        _podsim_words "$command after $before"
    fi
    [[ $before == --set ]] && compopt -o nospace 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# Where there are no words, file names are completed.
complete -o default -F _podsim podsim
