helve: 1
description: Search news articles with Brave Search
examples:
  - latest headlines about a company
  - what happened this week with a topic
  - find press coverage of an event
category: search
domain: api.search.brave.com
auth: { env: BRAVE_API_KEY, header: X-Subscription-Token }
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 400, description: 'At most 50 words; "phrases" and `site:` work' }
  limit: { type: int, default: 10, minimum: 1, maximum: 50, description: The most articles }
  since: { type: str, choices: [day, week, month, year], description: Only articles from the past period of this length }
  country: { type: str, pattern: "^([A-Za-z]{2}|ALL)$", description: "The country to search from, such as DE; by default US" }
  lang: { type: str, pattern: "^[a-z]{2}(-[a-z]{2,4})?$", description: "The language of results, such as de or pt-br; by default en" }
columns: [title, source, published, url]
pipeline:
  - fetch:
      url: https://api.search.brave.com/res/v1/news/search
      params:
        q: ${{ args.query }}
        count: ${{ args.limit }}
        freshness: ${{ args.since && 'p' + args.since[0] }}
        country: ${{ args.country?.toUpperCase() }}
        search_lang: ${{ args.lang }}
    retry: 2
  - select: results
  - limit: ${{ args.limit }}
  - map:
      title: ${{ item.title }}
      source: ${{ item.meta_url?.hostname }}
      url: ${{ item.url }}
      # `strip_html` alone would take an escaped `<` for the start of a tag.
      snippet: ${{ item.description | replace('</?strong>') | replace('&lt;|<', '[lt]') | strip_html | replace('\[lt\]', '<') }}
      published: ${{ item.page_age | slice(0, 10) | default(null) }}
expect:
  required: [title, url]
