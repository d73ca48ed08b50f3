helve: 1
description: Show the description, length and statistics of a YouTube video
examples:
  - how many views does this clip have
  - how long is a YouTube talk and who uploaded it
category: media
domain: youtube.googleapis.com
auth: { env: YOUTUBE_API_KEY, query: key }
operation_effect: read
args:
  id: { type: str, required: true, positional: true, pattern: '^[\w-]{11}$', description: The 11 characters after `v=` in its URL }
columns: [title, channel, duration, views, likes, published_at, description]
pipeline:
  - fetch:
      url: https://youtube.googleapis.com/youtube/v3/videos
      params:
        part: snippet,contentDetails,statistics
        id: ${{ args.id }}
    retry: 2
  # An unknown or private id is answered with 200 and no items.
  - assert: { condition: "data.items?.length !== 0", code: not_found, message: "YouTube has no public video ${{ args.id }}" }
  - select: items
  - map:
      id: ${{ item.id }}
      title: ${{ item.snippet.title }}
      channel: ${{ item.snippet.channelTitle }}
      channel_id: ${{ item.snippet.channelId }}
      description: ${{ item.snippet.description }}
      duration: ${{ item.contentDetails?.duration }}
      # Counts arrive as text, and a hidden one is absent.
      views: ${{ item.statistics?.viewCount && Number(item.statistics.viewCount) }}
      likes: ${{ item.statistics?.likeCount && Number(item.statistics.likeCount) }}
      comments: ${{ item.statistics?.commentCount && Number(item.statistics.commentCount) }}
      published_at: ${{ item.snippet.publishedAt }}
      url: https://www.youtube.com/watch?v=${{ item.id }}
expect:
  required: [id, title, published_at]
