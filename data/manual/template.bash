# Completion of heaptrack-c for bash. It needs the bash-completion package.

_heaptrack_c_describe() {
    case $1 in
# @COMMANDS@
    esac
}

_heaptrack_c_words() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_heaptrack_c_value() {
    case $1 in
    @file) _filedir ;;
    @folder) _filedir -d ;;
    *) _heaptrack_c_words "$1" ;;
    esac
}

# Hands the rest of the line to the completion of the program in words[$1].
_heaptrack_c_program() {
    local offset=$1 i
    # bash itself counts --name=value as three words.
    for ((i = 1; i < $1; i++)); do
        [[ ${words[i]} == --*=* && $COMP_WORDBREAKS == *=* ]] && ((offset += 2))
    done
    _command_offset "$offset"
}

_heaptrack_c() {
    local cur prev words cword split
    _init_completion -s || return
    local names='@NAMES@' command=record first=1 options='' program='' i
    local -A values=()
    if ((cword > 1)) && [[ " $names " == *" ${words[1]} "* ]]; then
        command=${words[1]} first=2
    fi
    _heaptrack_c_describe "$command"

    for ((i = first; i < cword; i++)); do
        if [[ $program && ${words[i]} == -- ]]; then
            _heaptrack_c_program $((i + 1))
            return
        elif [[ $program == first && ${words[i]} != -* ]]; then
            _heaptrack_c_program "$i"
            return
        elif [[ ${words[i]} == -* && ${values[${words[i]}]+takes} ]]; then
            ((i++))
        fi
    done

    if [[ $command == help ]]; then
        _heaptrack_c_words "$names"
    elif [[ $prev == -* && ${values[$prev]+takes} ]]; then
        _heaptrack_c_value "${values[$prev]}"
    elif [[ $split == true ]]; then
        return
    elif [[ $cur == -* ]]; then
        _heaptrack_c_words "$options"
    elif [[ $program != first ]]; then
        _filedir
    elif ((cword > 1)) || [[ $cur ]]; then
        _heaptrack_c_program "$cword"
    fi
    if ((cword == 1)); then
        _heaptrack_c_words "$names --analyze --version"
    fi
}

complete -F _heaptrack_c heaptrack-c
