# Completion for hutch. The words come from hutch itself, so those of installed plugins are known.

_hutch_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# _hutch_value NAME: completes the value that the help calls NAME.
_hutch_value() {
    case $1 in
    DIR*) _filedir -d ;;
    PATH* | FILE* | GLOB*) _filedir ;;
    esac
}

# _hutch_subcommand AT USAGE: completes what follows the subcommand at that index.
_hutch_subcommand() {
    local at=$1
    if ((cword == at + 1)); then
        _hutch_offer "$(tr '|' '\n' <<<"$2" | sed -nE 's/^[[ ]*([a-z][a-z-]*).*/\1/p')"
    elif ((cword == at + 2)) && [[ ${words[at]}.$prev == plugins.@(show|run) ]]; then
        _hutch_offer "$(hutch plugins 2>/dev/null | cut -d' ' -f1)"
    fi
    ((${#COMPREPLY[@]})) || _filedir
}

# _hutch_command AT: hands the line from that index on to the command's own completion.
_hutch_command() {
    # COMP_WORDS is also split at "=" and ":", so the same word has a later index there.
    local before offset=0 IFS=
    before=${words[*]:0:$1}
    while [[ $before ]] && ((offset < COMP_CWORD)); do
        before=${before#"${COMP_WORDS[offset++]}"}
    done
    IFS=$' \t\n'
    _command_offset "$offset"
}

_hutch() {
    local cur prev words cword line word at options='' subcommands=''
    local -A values
    _init_completion -n =: || return
    while IFS= read -r line; do
        word=${line%%$'\t'*} line=${line#*$'\t'}
        values[$word]=${line%%$'\t'*}
        if [[ $word == -* ]]; then options+=" $word"; else subcommands+=" $word"; fi
    done < <(hutch --help=words 2>/dev/null)

    for ((at = 1; at < cword; at++)); do
        word=${words[at]}
        case $word in
        --) _hutch_command $((at + 1)) ;;
        -*)
            [[ ${values[$word]-} == [^[]* ]] || continue
            ((++at == cword)) || continue
            _hutch_value "${values[$word]}"
            ;;
        *)
            if [[ ${values[$word]+known} ]]; then
                _hutch_subcommand "$at" "${values[$word]}"
            else
                _hutch_command "$at"
            fi
            ;;
        esac
        return 0
    done

    case $cur in
    --*=*) word=${cur%%=*} cur=${cur#*=} && _hutch_value "${values[$word]-}" ;;
    -*) _hutch_offer "$options" ;;
    *)
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -c -W "$subcommands" -- "$cur")
        ;;
    esac
}

complete -F _hutch hutch
