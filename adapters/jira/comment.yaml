helve: 1
description: Comment on a Jira Cloud issue
examples:
  - reply on a Jira ticket
  - post a progress note to a work item in Jira
category: work
domain: atlassian.net
# The token is base64 of `email:api-token`, for HTTP Basic.
auth: { env: JIRA_BASIC_AUTH, prefix: "Basic " }
operation_effect: send_message
args:
  key:
    type: str
    required: true
    positional: true
    maxLength: 100
    pattern: '^[A-Za-z][A-Za-z0-9_]*-[0-9]+$'
    description: "The issue's key, such as APP-12"
  body: { type: str, required: true, positional: true, minLength: 1, maxLength: 32767, description: "The text, in Jira's wiki markup" }
  tenant: { type: str, required: true, pattern: '^[a-z0-9][a-z0-9-]{0,62}$', description: The NAME in NAME.atlassian.net }
columns: [id, author, created_at, url]
pipeline:
  # Version 2 of the API has text as wiki markup, where version 3 has a document tree.
  - fetch:
      url: https://${{ args.tenant }}.atlassian.net/rest/api/2/issue/${{ args.key }}/comment
      method: POST
      body:
        body: ${{ args.body }}
  - map:
      id: ${{ item.id }}
      author: ${{ item.author?.displayName }}
      created_at: ${{ item.created && new Date(item.created).toISOString() }}
      url: ${{ 'https://' + args.tenant + '.atlassian.net/browse/' + args.key }}
expect:
  min_rows: 1
  required: [id]
