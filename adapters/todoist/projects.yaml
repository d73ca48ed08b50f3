helve: 1
description: List the projects in Todoist
examples:
  - which to-do lists do I have
  - find the id of a Todoist list
category: work
domain: api.todoist.com
auth: { env: TODOIST_API_TOKEN }
operation_effect: read
args:
  limit: { type: int, default: 100, minimum: 1, maximum: 1000, description: The most projects }
columns: [id, name, parent, url]
pipeline:
  - fetch:
      url: https://api.todoist.com/api/v1/projects
      params:
        limit: ${{ Math.min(args.limit, 200) }}
      paginate: { by: cursor, rows: results, next: next_cursor }
    retry: 2
  - map:
      id: ${{ item.id }}
      name: ${{ item.name }}
      parent: ${{ item?.parent_id }}
      url: ${{ 'https://app.todoist.com/app/project/' + item.id }}
expect:
  required: [id, name]
