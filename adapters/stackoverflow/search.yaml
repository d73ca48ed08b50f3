helve: 1
description: Search the questions of Stack Overflow or another Stack Exchange site
examples:
  - has anyone else had this error message
  - find a programming Q&A about a problem
  - how do I do something in Python, JavaScript, Java or SQL
  - look on Super User or Server Fault for a fix
category: dev
domain: api.stackexchange.com
# A key raises the daily quota.
auth: { env: STACKEXCHANGE_KEY, query: key, optional: true }
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, description: The words to look for }
  limit: { type: int, default: 10, minimum: 1, maximum: 500, description: The most questions }
  tag: { type: str, minLength: 1, description: Only questions with this tag }
  accepted: { type: bool, default: false, description: Only questions with an accepted answer }
  sort: { type: str, default: relevance, choices: [relevance, votes, creation, activity], description: What puts a question first }
  site: { type: str, default: stackoverflow, pattern: '^[a-z0-9]+([.-][a-z0-9]+)*$', description: "The Stack Exchange site, such as superuser, serverfault, askubuntu, unix or math" }
columns: [id, title, score, answers, accepted, url]
pipeline:
  - fetch:
      url: https://api.stackexchange.com/2.3/search/advanced
      params:
        q: ${{ args.query }}
        tagged: ${{ args.tag }}
        accepted: ${{ args.accepted || null }}
        sort: ${{ args.sort }}
        order: desc
        site: ${{ args.site }}
        pagesize: ${{ Math.min(args.limit, 100) }}
      paginate: { by: page, rows: items, has_more: has_more }
    retry: 2
  - map:
      id: ${{ item.question_id }}
      title: |-
        ${{ item.title
          ?.replace(/&(?:#(x[\da-fA-F]+|\d+)|(amp|lt|gt|quot|nbsp));/g, (_, code, name) =>
            name ? { amp: '&', lt: '<', gt: '>', quot: '"', nbsp: ' ' }[name] : String.fromCodePoint(Number('0' + code))) }}
      author: ${{ item.owner?.display_name | strip_html }}
      score: ${{ item.score }}
      answers: ${{ item.answer_count }}
      accepted: ${{ item?.accepted_answer_id !== undefined }}
      tags: ${{ item.tags }}
      created_at: ${{ item.creation_date | date_iso }}
      url: ${{ item.link }}
expect:
  required: [id, title, score, url]
