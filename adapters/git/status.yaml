helve: 1
description: List the staged, modified, untracked and conflicted files of a local git repository
examples:
  - which files have uncommitted changes
  - is the working tree clean
  - what is staged for the next commit
  - which files have merge conflicts
category: dev
operation_effect: read
evidence: real
health: false
install: apt install git, or brew install git
args:
  repo: { type: str, default: ., minLength: 1, description: A folder in the repository }
columns: [path, staged, unstaged, from]
pipeline:
  - exec:
      command: git
      # Every setting that could change the listing is overridden. Those that say
      # what a file is, such as ignore rules and line endings, still apply.
      args:
        - -C
        - ${{ args.repo }}
        - --no-pager
        - --no-optional-locks
        - -c
        - core.fsmonitor=false
        - -c
        - status.renames=true
        - -c
        - status.renameLimit=1000
        - status
        - --porcelain=v1
        - -z
        - --untracked-files=all
        - --ignore-submodules=none
      env: { GIT_NO_LAZY_FETCH: "1" }
      parse: text
  - map:
      files: |-
        ${{ (fields => {
          const words = { M: 'modified', T: 'type-changed', A: 'added', D: 'deleted', R: 'renamed', C: 'copied' };
          const rows = new Map();
          for (let at = 0; at < fields.length - 1; at++) {
            const code = fields[at].slice(0, 2), path = fields[at].slice(3);
            // After `git rm --cached`, a path is listed twice: deleted, and untracked.
            const row = rows.get(path) ?? { path, staged: null, unstaged: null, from: null };
            rows.set(path, row);
            if (code === '??') row.unstaged = 'untracked';
            else if (/U|AA|DD/.test(code)) row.staged = row.unstaged = 'unmerged';
            else [row.staged, row.unstaged] = [words[code[0]] ?? null, words[code[1]] ?? null];
            if (/[RC]/.test(code)) row.from = fields[++at];
          }
          return [...rows.values()];
        })(item.split('\0')) }}
  - select: 0.files
expect:
  required: [path]
  each: item.staged || item.unstaged
  message: git printed a status that is not known here
