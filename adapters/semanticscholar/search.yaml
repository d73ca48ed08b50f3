helve: 1
description: Search Semantic Scholar for research papers
examples:
  - do a literature search on a topic
  - find well cited machine learning papers since a given year
  - what has been published about this method
category: papers
domain: api.semanticscholar.org
auth: { env: S2_API_KEY, header: x-api-key, optional: true }
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 1000, description: "Plain words, with no operators" }
  limit: { type: int, default: 10, minimum: 1, maximum: 100, description: The most papers }
  since: { type: int, minimum: 1000, maximum: 9999, description: Only papers published in or after this year }
  min_citations: { type: int, minimum: 0, description: Only papers cited at least this often }
columns: [id, title, authors, year, citations]
pipeline:
  - fetch:
      url: https://api.semanticscholar.org/graph/v1/paper/search
      params:
        # A hyphenated term matches nothing.
        query: ${{ args.query | replace('-', ' ') }}
        year: "${{ args.since ? args.since + '-' : null }}"
        minCitationCount: ${{ args.min_citations }}
        fields: title,authors,year,venue,citationCount,externalIds,url
        limit: ${{ args.limit }}
    retry: 2
    backoff: 2000
  # With no hits there is no `data`.
  - map:
      papers: "${{ item.total === 0 ? [] : item.data }}"
  - select: 0.papers
  - limit: ${{ args.limit }}
  - map:
      id: ${{ item.paperId }}
      title: ${{ item.title }}
      authors: ${{ item.authors?.slice(0, 10).map(author => author.name).join(', ') }}
      year: ${{ item.year }}
      venue: ${{ item.venue }}
      citations: ${{ item.citationCount }}
      doi: ${{ item.externalIds?.DOI }}
      arxiv: ${{ item.externalIds?.ArXiv }}
      url: ${{ item.url }}
expect:
  required: [id, title]
