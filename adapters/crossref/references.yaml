helve: 1
description: List the references that the publisher of a DOI deposited with Crossref
examples:
  - what does this journal article cite
  - get the DOIs in the bibliography of a paper
  - check the sources of a published study
category: papers
domain: api.crossref.org
operation_effect: read
args:
  doi:
    type: str
    required: true
    positional: true
    maxLength: 300
    pattern: ^(https?://(dx\.)?doi\.org/|doi:|DOI:)?10\.[0-9.]+/\S+$
    description: A DOI such as 10.1038/nature14539, or its doi.org link
  limit: { type: int, default: 100, minimum: 1, maximum: 5000, description: The most references }
columns: [doi, title, author, year, venue, text]
pipeline:
  - fetch:
      url: https://api.crossref.org/works/${{ args.doi | replace('^.*?(?=10\.)') | urlencode }}
    retry: 2
  - select: message
  - map:
      references: "${{ item['references-count'] === 0 ? [] : item.reference }}"
  - select: 0.references
  - limit: ${{ args.limit }}
  - map:
      key: ${{ item.key }}
      doi: ${{ item?.DOI }}
      title: ${{ item['article-title'] ?? item['volume-title'] }}
      author: ${{ item?.author }}
      year: ${{ parseInt(item.year) || null }}
      venue: ${{ item?.['journal-title'] }}
      text: ${{ item?.unstructured }}
expect:
  required: [key]
