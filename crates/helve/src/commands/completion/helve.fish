function __helve_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l partial (commandline --current-token --cut-at-cursor)
    set -l program $words[1]
    set -e words[1]
    set -l found ($program __complete $words "$partial" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$partial"
    end
end
for name in __NAMES__
    complete --command $name --no-files --arguments '(__helve_complete)'
end
