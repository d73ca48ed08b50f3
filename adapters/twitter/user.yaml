helve: 1
description: Show an account's profile on X (Twitter)
examples:
  - how many followers does this Twitter handle have
  - read the bio of someone on X
category: social
domain: api.x.com
auth: { env: X_BEARER_TOKEN }
operation_effect: read
args:
  username: { type: str, required: true, positional: true, pattern: "^@?[A-Za-z0-9_]{1,15}$", description: "The handle, with or without @" }
columns: [username, name, bio, followers, posts, url]
pipeline:
  - fetch:
      url: https://api.x.com/2/users/by/username/${{ args.username | replace('@') }}
      params:
        user.fields: created_at,description,location,public_metrics
    retry: 2
  # X reports a missing or suspended account with status 200.
  - assert:
      condition: data.data || !data.errors?.[0]?.type?.endsWith('/resource-not-found')
      code: not_found
      message: "X answered: ${{ data.errors[0].detail }}"
  - assert: { condition: data.data || !data.errors, code: api_error, message: "X answered: ${{ data.errors[0].detail }}" }
  - select: data
  - map:
      id: ${{ item.id }}
      username: ${{ item.username }}
      name: ${{ item.name }}
      bio: ${{ item?.description }}
      location: ${{ item?.location }}
      followers: ${{ item.public_metrics.followers_count }}
      following: ${{ item.public_metrics.following_count }}
      # X's guides and its OpenAPI description name this count differently.
      posts: ${{ item.public_metrics?.tweet_count ?? item.public_metrics?.post_count }}
      created_at: ${{ item.created_at }}
      url: https://x.com/${{ item.username }}
expect:
  required: [id, username, followers]
