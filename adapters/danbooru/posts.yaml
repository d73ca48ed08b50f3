helve: 1
description: Search Danbooru for illustrations by tag, among those rated general
examples:
  - find safe-for-work anime artwork of a landscape
  - show recent booru pictures with this tag
category: media
domain: danbooru.donmai.us
operation_effect: read
args:
  tags: { type: str, required: true, positional: true, pattern: '\S', description: "A Danbooru search: one or two tags, separated by a space" }
  limit: { type: int, default: 20, minimum: 1, maximum: 1000, description: The most posts }
columns: [id, artists, score, width, height, url]
pipeline:
  - fetch:
      url: https://danbooru.donmai.us/posts.json
      params:
        tags: ${{ args.tags }}
        # Adds rating:g around the whole search, so an `or` in it cannot widen the rating.
        safe_mode: true
        limit: ${{ Math.min(args.limit, 200) }}
      paginate: { by: page }
    retry: 2
  - map:
      id: ${{ item.id }}
      rating: ${{ item.rating }}
      artists: ${{ item.tag_string_artist }}
      tags: ${{ item.tag_string }}
      score: ${{ item.score }}
      width: ${{ item.image_width }}
      height: ${{ item.image_height }}
      created_at: ${{ item.created_at }}
      image_url: ${{ item?.file_url }}
      url: https://safebooru.donmai.us/posts/${{ item.id }}
expect:
  required: [id, tags, created_at]
  each: item.rating === 'g'
  message: Danbooru returned a post that is not rated general
