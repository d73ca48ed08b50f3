helve: 1
description: Search The Guardian's articles, or list its latest
examples:
  - how did the Guardian cover an event
  - the latest news on a subject
  - recent British newspaper reports on a topic
category: news
domain: content.guardianapis.com
auth: { env: GUARDIAN_API_KEY, query: api-key }
operation_effect: read
args:
  query: { type: str, positional: true, minLength: 1, description: "Words, with AND, OR, NOT and quoted phrases; without it, the latest articles" }
  limit: { type: int, default: 10, minimum: 1, maximum: 500, description: The most articles }
  section: { type: str, pattern: "^[a-z0-9-]+$", description: "A section such as world, technology or business" }
  since: { type: str, format: date, description: "The first day, as YYYY-MM-DD" }
  until: { type: str, format: date, description: "The last day, as YYYY-MM-DD" }
  sort: { type: str, choices: [relevance, newest, oldest], description: "The order; by default relevance if there is a query" }
columns: [title, section, published_at, id]
pipeline:
  # Not `paginate`, which could ask for a page past the last, and that is an error here.
  - set: { rows: [], page: 1 }
  - each:
      until: "!vars.more || vars.rows.length >= args.limit"
      do:
        - fetch:
            url: https://content.guardianapis.com/search
            params:
              q: ${{ args.query }}
              section: ${{ args.section }}
              from-date: ${{ args.since }}
              to-date: ${{ args.until }}
              order-by: ${{ args.sort }}
              show-fields: byline,trailText
              page-size: ${{ Math.min(args.limit, 50) }}
              page: ${{ vars.page }}
          retry: 2
        - assert: { condition: Array.isArray(data.response?.results), code: selector_miss, message: the reply has no list of results }
        - set:
            rows: ${{ vars.rows.concat(data.response.results) }}
            more: ${{ vars.page < data.response.pages }}
            page: ${{ vars.page + 1 }}
  - map:
      rows: ${{ vars.rows }}
  - select: 0.rows
  - limit: ${{ args.limit }}
  - map:
      id: ${{ item.id }}
      title: ${{ item.webTitle }}
      author: ${{ item.fields?.byline | strip_html }}
      section: ${{ item.sectionId }}
      summary: ${{ item.fields?.trailText | strip_html }}
      published_at: ${{ item.webPublicationDate }}
      url: ${{ item.webUrl }}
expect:
  required: [id, title, published_at, url]
