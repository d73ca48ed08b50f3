helve: 1
description: List an account's latest posts on Bluesky
examples:
  - what has this person said on bsky lately
  - read someone's Bluesky feed
category: social
domain: public.api.bsky.app
operation_effect: read
args:
  actor: { type: str, required: true, positional: true, pattern: "^@?[A-Za-z0-9._:%-]+$", description: "A handle such as bsky.app, or a DID" }
  limit: { type: int, default: 20, minimum: 1, maximum: 1000, description: The most posts }
  replies: { type: bool, default: false, description: Include replies }
columns: [author, text, likes, created_at, url]
pipeline:
  - fetch:
      url: https://public.api.bsky.app/xrpc/app.bsky.feed.getAuthorFeed
      params:
        actor: ${{ args.actor | replace('^@') }}
        filter: "${{ args.replies ? 'posts_with_replies' : 'posts_no_replies' }}"
        limit: ${{ Math.min(args.limit, 100) }}
      paginate: { by: cursor, rows: feed, next: cursor }
    retry: 2
  - map:
      id: ${{ item.post.uri }}
      author: ${{ item.post.author.handle }}
      text: ${{ item.post.record.text }}
      likes: ${{ item.post.likeCount }}
      reposts: ${{ item.post.repostCount }}
      replies: ${{ item.post.replyCount }}
      created_at: ${{ item.post.record.createdAt }}
      url: ${{ item.post.uri | replace('^at://([^/]+)/[^/]+/', 'https://bsky.app/profile/$1/post/') }}
      reposted_by: ${{ item.reason?.by.handle }}
expect:
  required: [id, author, created_at]
