helve: 1
description: Search the World Bank's World Development Indicators by name
examples:
  - which code measures GDP growth
  - find a global statistic on literacy or health
  - what country-level datasets exist on energy
category: data
domain: api.worldbank.org
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 200, description: Words that the name or id must hold }
  limit: { type: int, default: 20, minimum: 1, maximum: 2000, description: "The most indicators, shortest name first" }
columns: [id, title]
pipeline:
  # Source 2, the World Development Indicators, fits on one page.
  - fetch:
      url: https://api.worldbank.org/v2/indicator
      params: { source: 2, per_page: 5000, format: json }
    retry: 2
  # An error comes with status 200.
  - assert:
      condition: "!data[0]?.message"
      code: api_error
      message: "The World Bank refused the request: ${{ data[0].message[0].key }}: ${{ data[0].message[0].value }}"
  - map:
      hits: |-
        ${{ index === 1 && (words => item
          .filter(row => words.every(word => (row.id + ' ' + (row.name ?? '').trim()).toLowerCase().includes(word)))
          .sort((a, b) => a.name.length - b.name.length))(args.query.toLowerCase().split(/\s+/)) }}
  - select: 1.hits
  - limit: ${{ args.limit }}
  - map:
      id: ${{ item.id }}
      title: ${{ item.name }}
      notes: ${{ item.sourceNote | truncate(300) }}
      url: https://data.worldbank.org/indicator/${{ item.id }}
expect:
  required: [id, title]
