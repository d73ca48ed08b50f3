helve: 1
description: Search the archive of The New York Times (NYT) for headlines and summaries
examples:
  - how did the New York Times cover an event
  - find old American newspaper reports on a topic
category: news
domain: api.nytimes.com
auth: { env: NYT_API_KEY, query: api-key }
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, description: The words to look for }
  limit: { type: int, default: 10, minimum: 1, maximum: 50, description: The most articles }
  since: { type: str, format: date, description: "The first day, as YYYY-MM-DD" }
  until: { type: str, format: date, description: "The last day, as YYYY-MM-DD" }
  sort: { type: str, default: relevance, choices: [relevance, newest, oldest], description: The order }
columns: [title, author, published_at, url]
pipeline:
  # Not `paginate`, which would fail if a page with no hits has null for its list.
  - set: { rows: [], page: 0 }
  - each:
      until: vars.rows.length < 10 * vars.page || vars.rows.length >= args.limit
      do:
        - fetch:
            url: https://api.nytimes.com/svc/search/v2/articlesearch.json
            params:
              q: ${{ args.query }}
              begin_date: ${{ args.since?.replaceAll('-', '') }}
              end_date: ${{ args.until?.replaceAll('-', '') }}
              sort: ${{ args.sort }}
              page: ${{ vars.page }}
          retry: 2
        - assert: { condition: data.response?.docs !== undefined, code: selector_miss, message: the reply has no list of articles }
        - set:
            rows: ${{ vars.rows.concat(data.response.docs ?? []) }}
            page: ${{ vars.page + 1 }}
  - map:
      rows: ${{ vars.rows }}
  - select: 0.rows
  - limit: ${{ args.limit }}
  - map:
      title: ${{ item.headline.main }}
      author: ${{ item.byline?.original | replace('^By ') }}
      summary: ${{ item.abstract || item.snippet }}
      published_at: ${{ item.pub_date | replace('\+0000$', 'Z') }}
      url: ${{ item.web_url }}
expect:
  required: [published_at, url]
  check: data.length === 0 || data.some(row => row.title)
  message: no article has a headline; the response has probably changed shape
