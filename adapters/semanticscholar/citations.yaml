helve: 1
description: List the papers that cite a paper, from Semantic Scholar
examples:
  - who has cited this paper
  - find follow-up work to an arXiv preprint
  - forward citation search from a DOI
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
  limit: { type: int, default: 20, minimum: 1, maximum: 1000, description: The most papers }
columns: [id, title, authors, year, citations]
pipeline:
  - set:
      id: ${{ args.id | replace('^(?=10\.)', 'DOI:') | replace('^(\d{4}\.\d+)(v\d+)?$', 'ARXIV:$1') | urlencode | replace('%2F', '/') | replace('%3A', ':') }}
  - fetch:
      url: https://api.semanticscholar.org/graph/v1/paper/${{ vars.id }}/citations
      params:
        fields: title,authors,year,venue,citationCount,externalIds,url
        limit: ${{ args.limit }}
      paginate: { by: cursor, rows: data, next: next, param: offset }
    retry: 2
    backoff: 2000
  - map:
      id: ${{ item.citingPaper.paperId }}
      title: ${{ item.citingPaper.title }}
      authors: ${{ item.citingPaper.authors?.slice(0, 10).map(author => author.name).join(', ') }}
      year: ${{ item.citingPaper.year }}
      venue: ${{ item.citingPaper.venue }}
      citations: ${{ item.citingPaper.citationCount }}
      doi: ${{ item.citingPaper.externalIds?.DOI }}
      arxiv: ${{ item.citingPaper.externalIds?.ArXiv }}
      url: ${{ item.citingPaper.url }}
expect:
  # A paper known only from a reference list has no id.
  required: [title]
