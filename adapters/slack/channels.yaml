helve: 1
description: List the channels of a Slack workspace
examples:
  - what is the id of this Slack channel
  - which rooms does our Slack have
category: chat
domain: slack.com
# A user token works too.
auth: { env: SLACK_BOT_TOKEN }
operation_effect: read
args:
  limit: { type: int, default: 100, minimum: 1, maximum: 5000, description: The most channels }
  private: { type: bool, default: false, description: Include the private channels that the token has joined }
columns: [id, name, members, private, topic]
pipeline:
  # Not `paginate`, which would hide the errors that Slack reports with status 200.
  - set: { rows: [] }
  - each:
      until: "!vars.cursor || vars.rows.length >= args.limit"
      do:
        - fetch:
            url: https://slack.com/api/conversations.list
            params:
              types: "${{ args.private ? 'public_channel,private_channel' : 'public_channel' }}"
              exclude_archived: true
              limit: 200
              cursor: ${{ vars.cursor }}
          retry: 2
        - assert:
            condition: "!/^(not_authed|invalid_auth|account_inactive|token_(expired|revoked)|missing_scope|not_allowed_token_type)$/.test(data.error)"
            code: auth_required
            message: "Slack refused the token: ${{ data.error }}${{ data.needed ? ' (it needs ' + data.needed + ')' : '' }}"
        - assert: { condition: "!/^rate_?limited$/.test(data.error)", code: rate_limited, message: "Slack answered ${{ data.error }}" }
        - assert: { condition: data.ok, code: api_error, message: "Slack answered ${{ data.error }}" }
        - assert: { condition: Array.isArray(data.channels), code: selector_miss, message: the reply has no list of channels }
        - set:
            rows: ${{ vars.rows.concat(data.channels) }}
            cursor: ${{ data.response_metadata.next_cursor }}
  - map:
      rows: ${{ vars.rows }}
  - select: 0.rows
  - limit: ${{ args.limit }}
  - map:
      id: ${{ item.id }}
      name: ${{ item.name }}
      members: ${{ item?.num_members }}
      private: ${{ item.is_private }}
      joined: ${{ item.is_member }}
      topic: ${{ item.topic?.value || item.purpose?.value | replace('&lt;', '<') | replace('&gt;', '>') | replace('&amp;', '&') }}
expect:
  required: [id, name]
