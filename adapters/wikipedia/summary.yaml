helve: 1
description: Read the summary of a Wikipedia article by its title
examples:
  - what does Wikipedia say about this
  - give me a short overview of a person, place or concept
  - get the introduction of an encyclopedia article
category: reference
domain: wikipedia.org
operation_effect: read
args:
  title:
    type: str
    required: true
    positional: true
    # `.` and `..` would be read as steps in the URL's path, however they are encoded.
    pattern: ^(?!\s*\.{0,2}\s*$)
    description: The exact title, which `wikipedia search` finds
  lang:
    type: str
    default: en
    pattern: ^(simple|[a-z]{2,3}(-[a-z]{1,9}){0,2})$
    description: The language edition, such as en, de or zh-yue
columns: [title, description, extract, url]
pipeline:
  - fetch:
      url: https://${{ args.lang }}.wikipedia.org/api/rest_v1/page/summary/${{ args.title | trim | replace('\s+', '_') | urlencode }}
    retry: 2
  - map:
      title: ${{ item.titles?.normalized ?? item.title }}
      description: ${{ item?.description }}
      extract: "${{ item.extract ?? (item.type === 'no-extract' ? '' : null) }}"
      url: ${{ item.content_urls.desktop.page }}
expect:
  min_rows: 1
  required: [title, url]
  each: typeof item.extract === 'string'
  message: the summary has no `extract`; the response has probably changed shape
