helve: 1
description: Search Jira Cloud issues with JQL
examples:
  - which Jira tickets are assigned to me
  - list the open bugs in the current sprint
  - find work items in the Jira backlog
category: work
domain: atlassian.net
# The token is base64 of `email:api-token`, for HTTP Basic.
auth: { env: JIRA_BASIC_AUTH, prefix: "Basic " }
operation_effect: read
health: false
args:
  jql:
    type: str
    required: true
    positional: true
    minLength: 1
    maxLength: 4000
    description: "A JQL query with at least one condition, such as `project = APP order by updated desc`"
  tenant: { type: str, required: true, pattern: '^[a-z0-9][a-z0-9-]{0,62}$', description: The NAME in NAME.atlassian.net }
  limit: { type: int, default: 20, minimum: 1, maximum: 1000, description: The most issues }
columns: [key, title, status, type, assignee, updated_at]
pipeline:
  - fetch:
      url: https://${{ args.tenant }}.atlassian.net/rest/api/2/search/jql
      params:
        jql: ${{ args.jql }}
        fields: summary,status,issuetype,priority,assignee,updated
        maxResults: ${{ Math.min(args.limit, 100) }}
      paginate: { by: cursor, rows: issues, next: nextPageToken, param: nextPageToken }
    retry: 2
  - map:
      key: ${{ item.key }}
      title: ${{ item.fields.summary }}
      status: ${{ item.fields.status.name }}
      type: ${{ item.fields.issuetype.name }}
      priority: ${{ item.fields.priority?.name }}
      assignee: ${{ item.fields.assignee?.displayName }}
      updated_at: ${{ item.fields?.updated && new Date(item.fields?.updated).toISOString() }}
      url: ${{ 'https://' + args.tenant + '.atlassian.net/browse/' + item.key }}
expect:
  required: [key, title, status]
