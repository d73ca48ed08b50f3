#compdef __NAMES__
_helve() {
    local -a found
    local line word
    for line in ${(f)"$(${~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"}; do
        word=${line%%$'\t'*}
        found+=("${word//:/\\:}${${line#*$'\t'}:+:${line#*$'\t'}}")
    done
    if (( $#found )); then _describe helve found; else _files; fi
}
# As a file on $fpath, this is itself the function that zsh has called.
if [[ $funcstack[1] == _helve ]]; then _helve "$@"; else compdef _helve __NAMES__; fi
