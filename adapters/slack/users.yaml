helve: 1
description: List the active members of a Slack workspace
examples:
  - who is in our Slack
  - find the Slack user id of a colleague
category: chat
domain: slack.com
# A user token works too.
auth: { env: SLACK_BOT_TOKEN }
operation_effect: read
args:
  limit: { type: int, default: 100, minimum: 1, maximum: 5000, description: The most users }
columns: [id, username, name, bot, timezone]
pipeline:
  # Not `paginate`, which would hide the errors that Slack reports with status 200.
  - set: { rows: [] }
  - each:
      until: "!vars.cursor || vars.rows.length >= args.limit"
      do:
        - fetch:
            url: https://slack.com/api/users.list
            params:
              limit: 200
              cursor: ${{ vars.cursor }}
          retry: 2
        - assert:
            condition: "!/^(not_authed|invalid_auth|account_inactive|token_(expired|revoked)|missing_scope|not_allowed_token_type)$/.test(data.error)"
            code: auth_required
            message: "Slack refused the token: ${{ data.error }}${{ data.needed ? ' (it needs ' + data.needed + ')' : '' }}"
        - assert: { condition: "!/^rate_?limited$/.test(data.error)", code: rate_limited, message: "Slack answered ${{ data.error }}" }
        - assert: { condition: data.ok, code: api_error, message: "Slack answered ${{ data.error }}" }
        - assert: { condition: Array.isArray(data.members), code: selector_miss, message: the reply has no list of members }
        - set:
            rows: ${{ vars.rows.concat(data.members.filter(member => !member.deleted)) }}
            cursor: ${{ data.response_metadata.next_cursor }}
  - map:
      rows: ${{ vars.rows }}
  - select: 0.rows
  - limit: ${{ args.limit }}
  - map:
      id: ${{ item.id }}
      username: ${{ item.profile?.display_name || item.name }}
      name: ${{ item.profile?.real_name }}
      email: ${{ item.profile?.email }}
      bot: ${{ item.is_bot }}
      timezone: ${{ item?.tz }}
expect:
  required: [id, username]
