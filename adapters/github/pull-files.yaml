helve: 1
description: List the files that a GitHub pull request changes, with their patches
examples:
  - show the diff of a PR
  - review the code changes proposed on GitHub
  - which paths does this PR touch
category: dev
domain: api.github.com
auth: { env: GITHUB_TOKEN, optional: true }
operation_effect: read
args:
  repo:
    type: str
    required: true
    positional: true
    maxLength: 200
    pattern: '^\w[\w.-]*/\.*[\w-][\w.-]*$'
    description: "The repository, as owner/name"
  number: { type: int, required: true, positional: true, minimum: 1, description: The number of the pull request }
  limit: { type: int, default: 100, minimum: 1, maximum: 3000, description: The most files }
columns: [path, status, additions, deletions, patch]
pipeline:
  - fetch:
      url: https://api.github.com/repos/${{ args.repo }}/pulls/${{ args.number }}/files
      params:
        per_page: ${{ Math.min(args.limit, 100) }}
      paginate: { by: link }
    retry: 2
  - map:
      path: ${{ item.filename }}
      status: ${{ item.status }}
      additions: ${{ item.additions }}
      deletions: ${{ item.deletions }}
      previous_path: ${{ item?.previous_filename }}
      patch: ${{ item?.patch }}
expect:
  required: [path, status, additions, deletions]
