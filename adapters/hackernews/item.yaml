helve: 1
description: Read one Hacker News (HN) story, comment, job or poll by its id
examples:
  - get the Hacker News item with this id
  - read the text of an Ask HN post
  - how many points and comments does this HN story have
category: news
domain: hacker-news.firebaseio.com
operation_effect: read
args:
  id: { type: int, required: true, positional: true, minimum: 1, description: "The number after `item?id=` in its URL" }
columns: [id, type, title, author, score, comments, url, text]
pipeline:
  - fetch:
      url: https://hacker-news.firebaseio.com/v0/item/${{ args.id }}.json
    retry: 2
  # An unknown id is answered with 200 and `null`, which gives no row.
  - assert: { condition: data, code: not_found, message: "Hacker News has no item ${{ args.id }}" }
  - map:
      id: ${{ item.id }}
      type: ${{ item.type }}
      title: ${{ item?.title }}
      author: ${{ item?.by }}
      score: ${{ item?.score }}
      comments: ${{ item?.descendants }}
      url: ${{ item.url || 'https://news.ycombinator.com/item?id=' + item.id }}
      # Not `strip_html`, which would drop paragraphs, link targets and an escaped `<T>`.
      text: |-
        ${{ item.deleted ? '[deleted]' : item.text
          ?.replace(/<p>/g, '\n\n')
          .replace(/<a href="([^"]*)"[^>]*>[^<]*<\/a>/g, '$1')
          .replace(/<[^>]*>/g, '')
          .replace(/&(?:#(x[\da-fA-F]+|\d+)|(amp|lt|gt|quot));/g, (_, code, name) =>
            name ? { amp: '&', lt: '<', gt: '>', quot: '"' }[name] : String.fromCodePoint(Number('0' + code))) }}
expect:
  required: [id, type]
  each: item.title || item.text === '[deleted]' || (item.text && !['story', 'job', 'poll'].includes(item.type))
  code: selector_miss
  message: item ${{ args.id }} has neither a title nor text
