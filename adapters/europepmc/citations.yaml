helve: 1
description: List the articles that cite a life science article, from Europe PMC
examples:
  - which studies cite this PMID
  - find later biomedical work that refers to a preprint
  - who built on this clinical paper
category: papers
domain: www.ebi.ac.uk
operation_effect: read
args:
  id: { type: str, required: true, positional: true, pattern: "^[A-Za-z0-9]{1,30}$", description: "A PMID, or another id from `europepmc search`" }
  source: { type: str, default: MED, pattern: "^[A-Z]{3}$", description: "The id's source: MED for PubMed, PPR for preprints, PMC and so on" }
  limit: { type: int, default: 20, minimum: 1, maximum: 1000, description: The most articles }
columns: [source, id, title, authors, year, venue]
pipeline:
  - fetch:
      url: https://www.ebi.ac.uk/europepmc/webservices/rest/${{ args.source }}/${{ args.id }}/citations
      params:
        pageSize: ${{ args.limit }}
        format: json
    retry: 2
  - assert: { condition: "!data.errMsg", code: api_error, message: "Europe PMC refused the request: ${{ data.errMsg }}" }
  - map:
      articles: "${{ item.hitCount === 0 ? [] : item.citationList?.citation }}"
  - select: 0.articles
  - limit: ${{ args.limit }}
  - map:
      source: ${{ item.source }}
      id: ${{ item.id }}
      title: ${{ item.title | replace('(<|&lt;)/?(i|b|sub|sup)(>|&gt;)') }}
      authors: ${{ item?.authorString | truncate(300) }}
      year: ${{ item?.pubYear }}
      venue: ${{ item?.journalAbbreviation }}
      citations: ${{ item.citedByCount }}
      url: https://europepmc.org/article/${{ item.source }}/${{ item.id }}
expect:
  required: [source, id]
