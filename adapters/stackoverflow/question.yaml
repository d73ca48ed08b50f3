helve: 1
description: Read the text of one Stack Overflow question
examples:
  - what does this Stack Exchange post ask
  - show the code in an SO question
category: dev
domain: api.stackexchange.com
# A key raises the daily quota.
auth: { env: STACKEXCHANGE_KEY, query: key, optional: true }
operation_effect: read
args:
  id: { type: int, required: true, positional: true, minimum: 1, maximum: 2147483647, description: The number after `questions/` in its URL }
  site: { type: str, default: stackoverflow, pattern: '^[a-z0-9]+([.-][a-z0-9]+)*$', description: "The Stack Exchange site, such as superuser, serverfault, askubuntu, unix or math" }
columns: [id, title, score, answers, text, url]
pipeline:
  - fetch:
      url: https://api.stackexchange.com/2.3/questions/${{ args.id }}
      params:
        site: ${{ args.site }}
        filter: withbody
    retry: 2
  # An unknown id is answered with 200 and no items.
  - assert: { condition: "data.items?.length !== 0", code: not_found, message: "${{ args.site }} has no question ${{ args.id }}" }
  - select: items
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
      # Not `strip_html`, which would put code on one line and drop link targets.
      text: |-
        ${{ item.body
          ?.replace(/<pre[^>]*>(?:<code[^>]*>)?([^]*?)\n?(?:<\/code>)?<\/pre>/g, '```\n$1\n```')
          .replace(/<\/?code>/g, '`')
          .replace(/<a href="([^"]*)"[^>]*>([^]*?)<\/a>/g, '[$2]($1)')
          .replace(/<li>/g, '- ')
          .replace(/<[^>]*>/g, '')
          .replace(/&(?:#(x[\da-fA-F]+|\d+)|(amp|lt|gt|quot|nbsp));/g, (_, code, name) =>
            name ? { amp: '&', lt: '<', gt: '>', quot: '"', nbsp: ' ' }[name] : String.fromCodePoint(Number('0' + code)))
          .trim() }}
expect:
  required: [id, title, text, url]
