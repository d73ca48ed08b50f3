helve: 1
description: Show an account's profile on Bluesky
examples:
  - how many followers does this bsky handle have
  - what is the DID of a Bluesky account
category: social
domain: public.api.bsky.app
operation_effect: read
args:
  actor: { type: str, required: true, positional: true, pattern: "^@?[A-Za-z0-9._:%-]+$", description: "A handle such as bsky.app, or a DID" }
columns: [handle, name, bio, followers, posts, url]
pipeline:
  - fetch:
      url: https://public.api.bsky.app/xrpc/app.bsky.actor.getProfile
      params:
        actor: ${{ args.actor | replace('^@') }}
    retry: 2
  - map:
      id: ${{ item.did }}
      handle: ${{ item.handle }}
      name: ${{ item?.displayName }}
      bio: ${{ item?.description }}
      followers: ${{ item.followersCount }}
      following: ${{ item.followsCount }}
      posts: ${{ item.postsCount }}
      created_at: ${{ item?.createdAt }}
      url: https://bsky.app/profile/${{ item.handle }}
expect:
  min_rows: 1
  required: [id, handle]
