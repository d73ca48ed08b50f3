helve: 1
description: Search the projects on GitLab.com
examples:
  - find a repository hosted on GitLab
  - popular GitLab repos about a topic
  - look up one of my GitLab repos by name
category: dev
domain: gitlab.com
auth: { env: GITLAB_TOKEN, optional: true }
operation_effect: read
args:
  query:
    type: str
    required: true
    positional: true
    minLength: 1
    maxLength: 255
    description: "Words in the name, path or description"
  sort: { type: str, default: star_count, choices: [star_count, last_activity_at, created_at], description: Highest or newest first }
  mine: { type: bool, description: Only projects that you are a member of; needs a token }
  limit: { type: int, default: 20, minimum: 1, maximum: 1000, description: The most projects }
columns: [project, stars, description, url]
pipeline:
  - fetch:
      url: https://gitlab.com/api/v4/projects
      params:
        search: ${{ args.query }}
        order_by: ${{ args.sort }}
        membership: ${{ args.mine || null }}
        simple: true
        per_page: ${{ Math.min(args.limit, 100) }}
      paginate: { by: link }
    retry: 2
  - map:
      id: ${{ item.id }}
      project: ${{ item.path_with_namespace }}
      description: ${{ item.description }}
      stars: ${{ item.star_count }}
      default_branch: ${{ item?.default_branch }}
      updated_at: ${{ item.last_activity_at }}
      url: ${{ item.web_url }}
expect:
  required: [id, project, stars, url]
