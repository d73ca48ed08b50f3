helve: 1
description: Read a Jira Cloud issue with its comments
examples:
  - show the description of a Jira ticket
  - what is the status of this work item
  - read the discussion on a Jira story
category: work
domain: atlassian.net
# The token is base64 of `email:api-token`, for HTTP Basic.
auth: { env: JIRA_BASIC_AUTH, prefix: "Basic " }
operation_effect: read
health: false
args:
  key:
    type: str
    required: true
    positional: true
    maxLength: 100
    pattern: '^[A-Za-z][A-Za-z0-9_]*-[0-9]+$'
    description: "The issue's key, such as APP-12"
  tenant: { type: str, required: true, pattern: '^[a-z0-9][a-z0-9-]{0,62}$', description: The NAME in NAME.atlassian.net }
columns: [key, title, status, assignee, body, comments, url]
pipeline:
  # Version 2 of the API has text as wiki markup, where version 3 has a document tree.
  - fetch:
      url: https://${{ args.tenant }}.atlassian.net/rest/api/2/issue/${{ args.key }}
      params:
        fields: summary,status,issuetype,priority,assignee,updated,reporter,labels,created,description,comment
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
      author: ${{ item.fields.reporter?.displayName }}
      labels: ${{ item.fields?.labels }}
      created_at: ${{ item.fields?.created && new Date(item.fields?.created).toISOString() }}
      body: ${{ item.fields?.description }}
      comment_count: ${{ item.fields.comment.total }}
      comments: |-
        ${{ (item.fields?.comment?.comments ?? []).map(comment => (
          { author: comment.author?.displayName ?? null, created_at: new Date(comment.created).toISOString(), body: comment.body })) }}
expect:
  min_rows: 1
  required: [key, title, status]
