helve: 1
description: List the newest, hottest or best Stack Overflow questions, optionally by tag
examples:
  - what are developers asking about this library
  - the highest voted questions under a Stack Exchange tag
category: dev
domain: api.stackexchange.com
# A key raises the daily quota.
auth: { env: STACKEXCHANGE_KEY, query: key, optional: true }
operation_effect: read
args:
  tag: { type: str, positional: true, minLength: 1, description: "A tag, or up to five joined by ; that must all be present" }
  limit: { type: int, default: 10, minimum: 1, maximum: 500, description: The most questions }
  sort: { type: str, default: creation, choices: [creation, activity, votes, hot, week, month], description: What puts a question first }
  site: { type: str, default: stackoverflow, pattern: '^[a-z0-9]+([.-][a-z0-9]+)*$', description: "The Stack Exchange site, such as superuser, serverfault, askubuntu, unix or math" }
columns: [id, title, score, answers, accepted, url]
pipeline:
  - fetch:
      url: https://api.stackexchange.com/2.3/questions
      params:
        tagged: ${{ args.tag }}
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
