#compdef heaptrack-c

local -a summaries specs
local command=record program
summaries=(@SUMMARIES@)

if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
    _describe command summaries
    [[ -z $PREFIX ]] || _command_names -e
    return
elif ((CURRENT > 2 && ${summaries[(I)${(b)words[2]}:*]})); then
    command=$words[2]
    shift words
    ((CURRENT--))
fi

case $command in
    help)
        _describe command summaries
        return
        ;;
# @COMMANDS@
esac

local dashes=${words[(i)--]}
if [[ -n $program ]] && ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
elif [[ $program == first ]]; then
    _arguments -s $specs '(-):program:_command_names -e' '*::argument:_normal'
else
    _arguments -s $specs '*:file:_files'
fi
