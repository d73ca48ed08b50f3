helve: 1
description: Read the latest messages of a Discord channel, newest first
examples:
  - catch up on a Discord chat
  - show the history of a Discord thread
category: chat
domain: discord.com
auth: { env: DISCORD_TOKEN, prefix: "Bot " }
operation_effect: read
health: false
args:
  channel: { type: str, required: true, positional: true, pattern: '^\d{1,20}$', description: "The id of a thread, or of a channel that `discord channels` lists" }
  limit: { type: int, default: 20, minimum: 1, maximum: 1000, description: The most messages }
columns: [id, author, text, created_at]
pipeline:
  - fetch:
      url: https://discord.com/api/v10/channels/${{ args.channel }}/messages
      # Discord may block a client that does not name itself in this form.
      headers: { User-Agent: "DiscordBot (helve, 1)" }
      params: { limit: 100 }
      # The cursor is the last id of a full page.
      paginate: { by: cursor, param: before, next: 99.id }
    retry: 2
  - map:
      id: ${{ item.id }}
      author: ${{ item.author.username }}
      # Empty unless the bot has the Message Content intent.
      text: ${{ item.content }}
      attachments: ${{ item.attachments?.map(file => file.url) }}
      reply_to: ${{ item.referenced_message?.id }}
      created_at: ${{ item.timestamp }}
expect:
  required: [id, author, created_at]
  each: typeof item.text === 'string'
