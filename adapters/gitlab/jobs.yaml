helve: 1
description: List the jobs of a GitLab CI/CD pipeline
examples:
  - which stage broke the GitLab build
  - why is this GitLab CI run red
category: dev
domain: gitlab.com
auth: { env: GITLAB_TOKEN, optional: true }
operation_effect: read
health: false
args:
  project:
    type: str
    required: true
    positional: true
    maxLength: 500
    pattern: '^\w[\w.-]*(/[\w.-]+)*$'
    description: "The project's path, such as group/name, or its id"
  pipeline: { type: int, required: true, positional: true, minimum: 1, description: "The pipeline's id, from `gitlab pipelines`" }
  limit: { type: int, default: 100, minimum: 1, maximum: 1000, description: The most jobs }
columns: [id, name, stage, status, failure_reason, url]
pipeline:
  - fetch:
      url: https://gitlab.com/api/v4/projects/${{ args.project | urlencode }}/pipelines/${{ args.pipeline }}/jobs
      params:
        per_page: ${{ Math.min(args.limit, 100) }}
      paginate: { by: link }
    retry: 2
  - map:
      id: ${{ item.id }}
      name: ${{ item.name }}
      stage: ${{ item.stage }}
      status: ${{ item.status }}
      failure_reason: ${{ item?.failure_reason }}
      allow_failure: ${{ item.allow_failure }}
      started_at: ${{ item.started_at }}
      completed_at: ${{ item.finished_at }}
      url: ${{ item.web_url }}
expect:
  required: [id, name, status, url]
