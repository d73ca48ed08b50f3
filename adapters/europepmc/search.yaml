helve: 1
description: Search Europe PMC for life science articles and preprints
examples:
  - find bioRxiv and medRxiv preprints on a topic
  - which open access biology papers mention this gene
  - the most cited articles about a protein
category: papers
domain: www.ebi.ac.uk
operation_effect: read
args:
  query: { type: str, required: true, positional: true, minLength: 1, maxLength: 1000, description: "Words, or Europe PMC's syntax, such as `malaria AND OPEN_ACCESS:y`; `SRC:PPR` keeps preprints" }
  limit: { type: int, default: 10, minimum: 1, maximum: 1000, description: The most articles }
  sort: { type: str, default: relevance, choices: [relevance, citations, date], description: "Best match, most cited or newest first" }
columns: [source, id, title, authors, published, citations, pmcid]
pipeline:
  - fetch:
      url: https://www.ebi.ac.uk/europepmc/webservices/rest/search
      params:
        query: "${{ args.query }}${{ ({ citations: ' sort_cited:y', date: ' sort_date:y' })[args.sort] }}"
        resultType: lite
        pageSize: ${{ args.limit }}
        format: json
    retry: 2
  - assert: { condition: "!data.errMsg", code: api_error, message: "Europe PMC refused the search: ${{ data.errMsg }}" }
  - select: resultList.result
  - limit: ${{ args.limit }}
  - map:
      source: ${{ item.source }}
      id: ${{ item.id }}
      title: ${{ item.title | replace('(<|&lt;)/?(i|b|sub|sup)(>|&gt;)') }}
      authors: ${{ item?.authorString | truncate(300) }}
      published: ${{ item?.firstPublicationDate }}
      venue: ${{ item?.journalTitle }}
      citations: ${{ item.citedByCount }}
      doi: ${{ item?.doi }}
      pmcid: ${{ item?.pmcid }}
      open_access: ${{ item.isOpenAccess === 'Y' }}
      url: https://europepmc.org/article/${{ item.source }}/${{ item.id }}
expect:
  required: [source, id]
  check: data.length === 0 || data.some(row => row.title)
  message: no article has a title; the response has probably changed shape
