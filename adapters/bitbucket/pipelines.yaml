helve: 1
description: List the runs of Bitbucket Pipelines in a repository
examples:
  - did the Bitbucket build pass
  - show recent CI results on Bitbucket
category: dev
domain: api.bitbucket.org
# The token is base64 of `email:api-token`, for HTTP Basic.
auth: { env: BITBUCKET_BASIC_AUTH, prefix: "Basic ", optional: true }
operation_effect: read
health: false
args:
  repo:
    type: str
    required: true
    positional: true
    maxLength: 200
    pattern: '^\w[\w.-]*/\.*[\w-][\w.-]*$'
    description: "The repository, as workspace/slug"
  branch: { type: str, minLength: 1, maxLength: 255, description: Only runs on this branch }
  limit: { type: int, default: 20, minimum: 1, maximum: 1000, description: "The most runs, newest first" }
columns: [number, status, conclusion, ref, created_at, url]
pipeline:
  - fetch:
      url: https://api.bitbucket.org/2.0/repositories/${{ args.repo }}/pipelines
      params:
        target.branch: ${{ args.branch }}
        sort: -created_on
        pagelen: 50
      paginate: { by: page, rows: values, size: 50 }
    retry: 2
  - map:
      number: ${{ item.build_number }}
      status: ${{ item.state.name }}
      conclusion: ${{ item.state.result?.name }}
      ref: ${{ item.target?.ref_name }}
      sha: ${{ item.target.commit.hash }}
      created_at: ${{ item.created_on }}
      completed_at: ${{ item?.completed_on }}
      url: ${{ 'https://bitbucket.org/' + args.repo + '/pipelines/results/' + item.build_number }}
expect:
  required: [number, status, created_at]
