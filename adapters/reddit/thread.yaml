helve: 1
description: Read a Reddit post and its comments
examples:
  - what do the replies to this Reddit submission say
  - summarize a discussion on Reddit
category: social
domain: reddit.com
operation_effect: read
health: false
args:
  id: { type: str, required: true, positional: true, pattern: '^[a-z0-9]{1,13}$', description: The part after `comments/` in its URL }
  limit: { type: int, default: 50, minimum: 1, maximum: 500, description: "The most rows, counting the post" }
  sort: { type: str, default: confidence, choices: [confidence, top, new, old], description: "The order of comments; confidence is what Reddit calls best" }
columns: [depth, author, score, title, text]
pipeline:
  # Reddit refuses anonymous API calls, so this needs the id and secret of a registered app.
  - oauth2-token:
      token_url: https://www.reddit.com/api/v1/access_token
      client_id_env: REDDIT_CLIENT_ID
      client_secret_env: REDDIT_CLIENT_SECRET
  - fetch:
      url: https://oauth.reddit.com/comments/${{ args.id }}
      headers:
        Authorization: Bearer ${{ auth.bearer }}
      params:
        sort: ${{ args.sort }}
        limit: ${{ args.limit }}
        # Without it, `<`, `>` and `&` arrive as HTML entities.
        raw_json: 1
    retry: 2
  # The reply is two listings: the post, then its comments.
  - set:
      post: ${{ data[0].data.children[0].data }}
  - select: 1.data
  - map:
      rows: |-
        ${{ [{ ...vars.post, depth: 0 }, ...(function walk(children, depth) {
          return children.filter(child => child.kind === 't1')
            .flatMap(({ data }) => [{ ...data, depth }, ...walk(data.replies?.data?.children ?? [], depth + 1)])
        })(item.children, 1)] }}
  - select: 0.rows
  - limit: ${{ args.limit }}
  - map:
      id: ${{ item.id }}
      depth: ${{ item.depth }}
      author: ${{ item.author }}
      score: ${{ item.score }}
      title: ${{ item.title }}
      text: ${{ item.body ?? (item.selftext || item.url) }}
      created_at: ${{ item.created_utc | date_iso }}
expect:
  min_rows: 1
  required: [id, created_at]
