helve: 1
description: Read the full text of a Wikipedia article, or one section, as plain text
examples:
  - get the whole encyclopedia entry on a subject
  - read the History section of a Wikipedia page
  - I need more detail than the summary gives
category: reference
domain: wikipedia.org
operation_effect: read
args:
  title:
    type: str
    required: true
    positional: true
    maxLength: 255
    # MediaWiki would read `|` or U+001F as a separator between titles.
    pattern: ^[^|\x00-\x1f]+$
    description: The exact title, which `wikipedia search` finds
  section: { type: str, minLength: 1, maxLength: 200, description: "Only the section with this heading, and its subsections" }
  lang:
    type: str
    default: en
    pattern: ^(simple|[a-z]{2,3}(-[a-z]{1,9}){0,2})$
    description: The language edition, such as en, de or zh-yue
columns: [title, text]
pipeline:
  - fetch:
      url: https://${{ args.lang }}.wikipedia.org/w/api.php
      params:
        action: query
        titles: ${{ args.title }}
        prop: extracts|info
        explaintext: 1
        exsectionformat: wiki
        inprop: url
        redirects: 1
        format: json
        formatversion: 2
    retry: 2
  # MediaWiki reports an error with status 200.
  - assert: { condition: "!data.error", code: api_error, message: "Wikipedia refused the request: ${{ data.error.info }}" }
  - select: query
  - assert:
      condition: data.pages?.[0] && !data.pages[0].missing && !data.pages[0].invalid
      code: not_found
      message: Wikipedia has no article ${{ args.title }}
  - select: pages[0]
  - if: args.section && data.extract !== null
    then:
      - set:
          headings: "${{ [...(data.extract ?? '').matchAll(/^(={2,}) *(.+?) *=+$/gm)].map(m => ({ level: m[1].length, name: m[2], at: m.index })) }}"
      - set:
          start: ${{ vars.headings.find(h => h.name.toLowerCase() === args.section.toLowerCase()) }}
      - assert:
          condition: vars.start
          code: not_found
          message: "${{ data.title }} has no section ${{ args.section }}; it has: ${{ vars.headings.map(h => h.name).join(', ') }}"
      - set:
          end: ${{ vars.headings.find(h => h.at > vars.start.at && h.level <= vars.start.level) }}
  - map:
      title: ${{ item.title }}
      text: "${{ item.extract === null ? '' : item.extract?.slice(vars.start?.at, vars.end?.at).trim() }}"
      url: ${{ item.fullurl }}
expect:
  min_rows: 1
  required: [title, url]
  each: typeof item.text === 'string'
  message: the page has no `extract`; the response has probably changed shape
