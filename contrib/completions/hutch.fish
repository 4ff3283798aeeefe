# Completion for hutch. The words come from hutch itself, so those of installed plugins are known.

# __hutch_value NAME TYPED [PREFIX]: completes the value that the help calls NAME.
function __hutch_value -a name typed prefix
    switch $name
        case 'DIR*'
            string join \n -- "$prefix"(__fish_complete_directories $typed)
        case 'PATH*' 'FILE*' 'GLOB*'
            string join \n -- "$prefix"(__fish_complete_path $typed)
    end
end

function __hutch_complete
    set -l table (hutch --help=words 2>/dev/null)
    set -l names (string split -f1 \t -- $table)
    set -l values (string split -f2 \t -- $table)
    set -l rest (commandline -opc)
    set -l typed (commandline -ct)

    set -e rest[1]
    while string match -qr -- '^-(?!-$)' "$rest[1]"
        set -l at (contains -i -- $rest[1] $names)
        set -e rest[1]
        if set -q at[1]; and string match -qr -- '^[^[]' $values[$at]
            if not set -q rest[1]
                __hutch_value $values[$at] "$typed"
                return
            end
            set -e rest[1]
        end
    end

    if not set -q rest[1]
        set -l pair (string split -m1 = -- $typed)
        if set -q pair[2]; and set -l at (contains -i -- $pair[1] $names)
            __hutch_value $values[$at] $pair[2] $pair[1]=
        else if string match -q -- '-*' $typed
            string replace -rf -- '^(-\S+)\t[^\t]*' '$1' $table
        else
            string replace -rf -- '^(\w\S*)\t[^\t]*' '$1' $table
            complete -C "$typed"
        end
    else if not set -l at (contains -i -- $rest[1] $names)
        test $rest[1] = --; and set -e rest[1]
        complete -C (string join ' ' -- (string escape -- $rest) "$typed")
    else if contains -- "$rest" 'plugins show' 'plugins run'
        hutch plugins 2>/dev/null | string replace -rf '^(\S+) +' '$1\t'
    else if set -q rest[2]; or not string split '|' -- $values[$at] | string replace -rf '^[[ ]*([a-z][a-z-]*).*' '$1'
        __fish_complete_path $typed
    end
end

complete -c hutch -f -a '(__hutch_complete)'
