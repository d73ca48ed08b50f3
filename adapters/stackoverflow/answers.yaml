helve: 1
description: Read the answers to a Stack Overflow question, highest score first
examples:
  - show the accepted solution to this SO post
  - how did people on Stack Exchange solve it
category: dev
domain: api.stackexchange.com
# A key raises the daily quota.
auth: { env: STACKEXCHANGE_KEY, query: key, optional: true }
operation_effect: read
args:
  id: { type: int, required: true, positional: true, minimum: 1, maximum: 2147483647, description: The number after `questions/` in its URL }
  limit: { type: int, default: 5, minimum: 1, maximum: 500, description: The most answers }
  site: { type: str, default: stackoverflow, pattern: '^[a-z0-9]+([.-][a-z0-9]+)*$', description: "The Stack Exchange site, such as superuser, serverfault, askubuntu, unix or math" }
columns: [id, score, accepted, text, url]
pipeline:
  # The question tells an unknown id from an unanswered one, and gives the site's host.
  - fetch:
      url: https://api.stackexchange.com/2.3/questions/${{ args.id }}
      params:
        site: ${{ args.site }}
    retry: 2
  - assert: { condition: "data.items?.length !== 0", code: not_found, message: "${{ args.site }} has no question ${{ args.id }}" }
  - select: items[0]
  - set:
      origin: ${{ data.link && new URL(data.link).origin }}
  - fetch:
      url: https://api.stackexchange.com/2.3/questions/${{ args.id }}/answers
      params:
        sort: votes
        order: desc
        site: ${{ args.site }}
        filter: withbody
        pagesize: ${{ Math.min(args.limit, 100) }}
      paginate: { by: page, rows: items, has_more: has_more }
    retry: 2
  - map:
      id: ${{ item.answer_id }}
      author: ${{ item.owner?.display_name | strip_html }}
      score: ${{ item.score }}
      accepted: ${{ item.is_accepted }}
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
      created_at: ${{ item.creation_date | date_iso }}
      url: ${{ vars.origin && vars.origin + '/a/' + item.answer_id }}
expect:
  required: [id, score, accepted, created_at]
  each: typeof item.text === 'string'
