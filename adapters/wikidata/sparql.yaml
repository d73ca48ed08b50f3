helve: 1
description: Run a SPARQL query on the Wikidata Query Service
examples:
  - list every country with its capital from the knowledge graph
  - query linked open data for things that match several conditions
  - count the items of a class
category: reference
domain: query.wikidata.org
timeout: 90000
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 4000, description: "A SELECT or ASK query in SPARQL. Give it a LIMIT, since the service stops after 60 seconds" }
  limit: { type: int, default: 100, minimum: 1, maximum: 10000, description: The most rows }
# No `columns`: they are the query's variables.
pipeline:
  - fetch:
      url: https://query.wikidata.org/sparql
      params:
        query: ${{ args.query }}
      headers: { Accept: application/sparql-results+json }
    retry: 2
  - map:
      rows: |-
        ${{ 'boolean' in item ? [{ result: item.boolean }] : item.results?.bindings?.slice(0, args.limit).map(row =>
          Object.fromEntries(item.head.vars.map(name => [name, row[name]?.value?.replace(/^http:\/\/www\.wikidata\.org\/entity\//, '') ?? null]))) }}
  - select: 0.rows
expect:
  each: Object.values(item).every(value => value === null || typeof value !== 'object')
