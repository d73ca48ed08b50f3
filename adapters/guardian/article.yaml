helve: 1
description: Read the full text of a Guardian article
examples:
  - open this story from theguardian.com
  - what does the Guardian piece say
category: news
domain: content.guardianapis.com
auth: { env: GUARDIAN_API_KEY, query: api-key }
operation_effect: read
args:
  id:
    type: str
    required: true
    positional: true
    pattern: ^(https://www\.theguardian\.com/)?[\w-]+(/[\w-][\w.-]*)+$
    description: The id that `guardian search` shows, or the article's URL
columns: [title, author, published_at, url, text]
pipeline:
  - fetch:
      url: https://content.guardianapis.com/${{ args.id | replace('^https://[^/]+/') }}
      params:
        show-fields: byline,trailText,body
    retry: 2
  - assert: { condition: "!data.response?.results", code: invalid_input, message: "${{ args.id }} is a section or tag, not an article" }
  - select: response.content
  - map:
      id: ${{ item.id }}
      title: ${{ item.webTitle }}
      author: ${{ item.fields?.byline | strip_html }}
      section: ${{ item.sectionId }}
      summary: ${{ item.fields?.trailText | strip_html }}
      published_at: ${{ item.webPublicationDate }}
      url: ${{ item.webUrl }}
      # Not `strip_html`, which would drop paragraphs.
      text: |-
        ${{ item.fields?.body
          ?.replace(/<\/(p|h\d|li|figure)>\s*/g, '\n\n')
          .replace(/<br\s*\/?>/g, '\n')
          .replace(/<[^>]*>/g, '')
          .replace(/&(?:#(x[\da-fA-F]+|\d+)|(amp|lt|gt|quot|nbsp));/g, (_, code, name) =>
            name ? { amp: '&', lt: '<', gt: '>', quot: '"', nbsp: ' ' }[name] : String.fromCodePoint(Number('0' + code)))
          .trim() }}
expect:
  required: [id, title, url]
