helve: 1
description: Create a Notion page from Markdown, under another page
examples:
  - save these notes to Notion
  - write a new doc in the Notion wiki
category: documents
domain: api.notion.com
auth: { env: NOTION_TOKEN }
operation_effect: remote_resource
args:
  parent:
    type: str
    required: true
    positional: true
    pattern: '^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}$'
    description: The id of the page to put it under
  title: { type: str, required: true, positional: true, minLength: 1, maxLength: 2000, description: The title }
  body: { type: str, maxLength: 400000, description: "The content, in Markdown" }
columns: [id, url]
pipeline:
  - fetch:
      url: https://api.notion.com/v1/pages
      method: POST
      headers: { Notion-Version: "2026-03-11" }
      body:
        parent:
          page_id: ${{ args.parent }}
        properties:
          title:
            title: [{ text: { content: "${{ args.title }}" } }]
        markdown: ${{ args.body }}
  - map:
      id: ${{ item.id }}
      url: ${{ item?.url }}
expect:
  min_rows: 1
  required: [id]
