helve: 1
description: Get papers similar to a paper, as recommended by Semantic Scholar
examples:
  - more papers like this one
  - what should I read next after this article
  - find related work for my literature review
category: papers
domain: api.semanticscholar.org
auth: { env: S2_API_KEY, header: x-api-key, optional: true }
operation_effect: read
args:
  id:
    type: str
    required: true
    positional: true
    maxLength: 300
    pattern: ^(?!.*/\.\.?(/|$))([0-9a-f]{40}|[A-Za-z]+:[^\s/]\S*|10\.[0-9.]+/\S+|[0-9]{4}\.[0-9]{4,5}(v[0-9]+)?)$
    description: A paper's id, a DOI, an arXiv id, or an id with a prefix such as PMID:19872477 or CorpusId:13756489
  limit: { type: int, default: 10, minimum: 1, maximum: 500, description: The most papers }
  pool: { type: str, default: recent, choices: [recent, all-cs], description: "Choose from recent papers in any field, or from all of computer science" }
columns: [id, title, authors, year, citations]
pipeline:
  - set:
      id: ${{ args.id | replace('^(?=10\.)', 'DOI:') | replace('^(\d{4}\.\d+)(v\d+)?$', 'ARXIV:$1') | urlencode | replace('%2F', '/') | replace('%3A', ':') }}
  - fetch:
      url: https://api.semanticscholar.org/recommendations/v1/papers/forpaper/${{ vars.id }}
      params:
        from: ${{ args.pool }}
        fields: title,authors,year,venue,citationCount,externalIds,url
        limit: ${{ args.limit }}
    retry: 2
    backoff: 2000
  - select: recommendedPapers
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
