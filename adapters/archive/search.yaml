helve: 1
description: Search the Internet Archive for books, films, audio and software
examples:
  - find a scan of an old book or manual
  - look for public domain movies on archive.org
  - is this old program preserved anywhere
category: reference
domain: archive.org
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 1000, description: "Words, or a Lucene query, such as `collection:nasa AND title:apollo`" }
  limit: { type: int, default: 10, minimum: 1, maximum: 1000, description: The most items }
  type: { type: str, choices: [texts, movies, audio, image, software, data, web, collection], description: Only this media type }
  sort: { type: str, default: relevance, choices: [relevance, downloads, date], description: "Best match, most downloaded or newest first" }
columns: [id, title, authors, date, type, downloads]
pipeline:
  - fetch:
      url: https://archive.org/advancedsearch.php
      params:
        q: "${{ args.type ? `(${args.query}) AND mediatype:${args.type}` : args.query }}"
        fl[]: [identifier, title, creator, date, mediatype, downloads]
        sort[]: "${{ args.sort === 'relevance' ? null : args.sort + ' desc' }}"
        rows: ${{ args.limit }}
        output: json
    retry: 2
  - assert: { condition: "!data.error", code: api_error, message: "The Internet Archive refused the search: ${{ data.error }}" }
  - select: response.docs
  - limit: ${{ args.limit }}
  # A field that was given twice comes as a list.
  - map:
      id: ${{ item.identifier }}
      title: ${{ item?.title | first }}
      authors: ${{ [].concat(item.creator ?? []).join('; ') || null }}
      date: ${{ item.date | first | slice(0, 10) | default(null) }}
      type: ${{ item?.mediatype }}
      downloads: ${{ item?.downloads }}
      url: https://archive.org/details/${{ item.identifier }}
expect:
  required: [id]
  check: data.length === 0 || data.some(row => row.title && row.type)
  message: no item has a title and a type; the response has probably changed shape
