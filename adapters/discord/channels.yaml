helve: 1
description: List the channels of a Discord server
examples:
  - what rooms does this Discord guild have
  - find the id of a Discord channel
category: chat
domain: discord.com
auth: { env: DISCORD_TOKEN, prefix: "Bot " }
operation_effect: read
health: false
args:
  server: { type: str, required: true, positional: true, pattern: '^\d{1,20}$', description: "The server's id, which `discord servers` lists" }
  limit: { type: int, default: 100, minimum: 1, maximum: 500, description: The most channels }
columns: [id, name, type, topic]
pipeline:
  - fetch:
      url: https://discord.com/api/v10/guilds/${{ args.server }}/channels
      # Discord may block a client that does not name itself in this form.
      headers: { User-Agent: "DiscordBot (helve, 1)" }
    retry: 2
  - sort: { by: position }
  - limit: ${{ args.limit }}
  - map:
      id: ${{ item.id }}
      name: ${{ item.name }}
      type: "${{ ({ 0: 'text', 2: 'voice', 4: 'category', 5: 'announcement', 13: 'stage', 15: 'forum' })[item.type] ?? 'other' }}"
      topic: ${{ item?.topic }}
      parent_id: ${{ item?.parent_id }}
expect:
  required: [id, name]
