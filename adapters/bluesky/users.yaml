helve: 1
description: Search Bluesky accounts by name or bio
examples:
  - is this project on bsky
  - find someone's Bluesky handle
category: social
domain: public.api.bsky.app
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, description: The words to look for }
  limit: { type: int, default: 20, minimum: 1, maximum: 500, description: The most accounts }
columns: [handle, name, bio, url]
pipeline:
  - fetch:
      url: https://public.api.bsky.app/xrpc/app.bsky.actor.searchActors
      params:
        q: ${{ args.query }}
        limit: ${{ Math.min(args.limit, 100) }}
      paginate: { by: cursor, rows: actors, next: cursor }
    retry: 2
  - map:
      id: ${{ item.did }}
      handle: ${{ item.handle }}
      name: ${{ item?.displayName }}
      bio: ${{ item?.description }}
      url: https://bsky.app/profile/${{ item.handle }}
expect:
  required: [id, handle]
