helve: 1
description: Read a Slack thread, from its first message through the replies
examples:
  - show the answers to this Slack message
  - summarize a threaded Slack discussion
category: chat
domain: slack.com
# A user token works too.
auth: { env: SLACK_BOT_TOKEN }
operation_effect: read
health: false
args:
  channel: { type: str, required: true, positional: true, pattern: "^[CDG][A-Z0-9]+$", description: "The channel's id, which `slack channels` lists" }
  ts: { type: str, required: true, positional: true, pattern: '^\d+\.\d+$', description: "The first message's `ts`, which `slack history` shows" }
  limit: { type: int, default: 50, minimum: 1, maximum: 1000, description: The most messages }
columns: [ts, author, text, created_at]
pipeline:
  # Not `paginate`, which would hide the errors that Slack reports with status 200.
  - set: { rows: [] }
  - each:
      until: "!vars.cursor || vars.rows.length >= args.limit"
      do:
        - fetch:
            url: https://slack.com/api/conversations.replies
            params:
              channel: ${{ args.channel }}
              ts: ${{ args.ts }}
              limit: ${{ Math.min(args.limit, 200) }}
              cursor: ${{ vars.cursor }}
          retry: 2
        - assert:
            condition: "!/^(not_authed|invalid_auth|account_inactive|token_(expired|revoked)|missing_scope|not_allowed_token_type)$/.test(data.error)"
            code: auth_required
            message: "Slack refused the token: ${{ data.error }}${{ data.needed ? ' (it needs ' + data.needed + ')' : '' }}"
        - assert: { condition: "!/_not_found$/.test(data.error)", code: not_found, message: "Slack answered ${{ data.error }}" }
        - assert: { condition: "!/^rate_?limited$/.test(data.error)", code: rate_limited, message: "Slack answered ${{ data.error }}" }
        - assert: { condition: data.ok, code: api_error, message: "Slack answered ${{ data.error }}" }
        - assert: { condition: Array.isArray(data.messages), code: selector_miss, message: the reply has no list of messages }
        - set:
            rows: ${{ vars.rows.concat(data.messages.filter(message => !vars.rows.some(row => row.ts === message.ts))) }}
            cursor: ${{ data.response_metadata.next_cursor }}
  - map:
      rows: ${{ vars.rows }}
  - select: 0.rows
  - limit: ${{ args.limit }}
  - map:
      ts: ${{ item.ts }}
      author: ${{ item.user ?? item.username ?? item.bot_id }}
      text: ${{ item?.text | replace('&lt;', '<') | replace('&gt;', '>') | replace('&amp;', '&') }}
      replies: ${{ item.reply_count ?? 0 }}
      created_at: ${{ item.ts | int | date_iso }}
expect:
  min_rows: 1
  required: [ts]
